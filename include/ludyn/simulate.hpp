#pragma once

#include <filesystem>

#include "ludyn/result.hpp"

namespace ludyn {

struct SimulateOptions {
  Learning learning{};
  Start start = RandomStart::flat;
  Batch batch{};
  /// Times, or numbers of steps, at which to record the paths. Recording changes no trajectory.
  std::vector<double> record{};
  /// Alternatively, the interval between recording times from 0. The final time is also recorded.
  std::optional<double> record_every{};
  /// Whether to track the constant of motion. `measure` implies it, and is computed if empty.
  bool energy = false;
  std::optional<Profile> measure{};
};

/// The batch's means at one recorded time.
struct PathPoint {
  double time = 0;
  Profile strategies;
  std::vector<double> regret;
  double nash_gap = 0;
  std::optional<double> energy;
};

/// The time average of a written rule's `observe` statement.
struct Observed {
  std::string name;
  std::vector<Distribution> players;  ///< `count` is 0 for a player that does not observe it
};

struct SimulateResult {
  Run run;
  /// Total time or steps, including continued runs. Regret and averages cover all of it.
  double elapsed = 0;
  std::vector<Distribution> final, average;  ///< per action, concatenated over players
  std::vector<Distribution> regret;          ///< per player
  Distribution nash_gap;
  Distribution coarse_correlated_gap;  ///< of the time-averaged joint play
  std::vector<PathPoint> path;
  std::vector<Observed> observed;

  /// With sampled actions. `regret` and `average` then refer to the sampling strategies.
  std::vector<Distribution> realized_regret, frequencies;
  std::vector<Distribution> step_size;  ///< each player's final step size, if adaptive

  std::optional<Profile> measure;
  std::optional<Distribution> energy, energy_drift;
  /// With `theorem_eta`: each player's regret bound, computed from each trajectory's start.
  std::vector<Distribution> regret_bound;

  Arrays arrays;
};

SimulateResult simulate(const Games& games, const SimulateOptions& options);

/// Reads the final state of a simulation that was saved with --out.
Continuation load_continuation(const std::filesystem::path& path);

}  // namespace ludyn
