// The settings that all experiments share: the learning rule, the start and the batch. Empty
// settings take the defaults noted below, and each result holds the resolved values.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ludyn/array.hpp"
#include "ludyn/game.hpp"
#include "ludyn/learning_rule.hpp"

namespace ludyn {

/// h(x) = sum_a (x_a - x_a^q) / (q (1 - q)): the log-barrier at q = 0, entropy at 1, Euclidean
/// at 2.
struct Regularizer {
  double q = 1;

  /// "entropy", "euclidean", "log-barrier" or "tsallis:Q".
  static Regularizer parse(std::string_view text);
  std::string name() const;
  bool operator==(const Regularizer&) const = default;
};

enum class Dynamics { flow, ftrl, ftrl_plus };
/// What a player observes: its expected payoff vector, its payoff vector at the others' sampled
/// actions, or only the payoff of the sampled profile.
enum class Feedback { full, sampled, bandit };
enum class Precision { f64, f32 };
enum class BackendChoice { automatic, cuda, cpu, reference };
enum class Metric { euclidean, shahshahani };

/// The names that the command line and the reports use.
std::string_view get_name(Dynamics dynamics);
std::string_view get_name(Feedback feedback);
std::string_view get_name(Precision precision);
std::string_view get_name(BackendChoice backend);
std::string_view get_name(Metric metric);

/// Lists hold one value for all players, or one for each.
struct Learning {
  Dynamics dynamics = Dynamics::flow;
  std::vector<Regularizer> regularizer{};  ///< entropy
  std::optional<double> time{};            ///< flow
  std::optional<double> tolerance{};       ///< flow: 1e-8 in f64, 1e-7 in f32, 1e-4 with noise
  std::optional<std::int64_t> steps{};     ///< FTRL and FTRL+
  std::vector<double> eta{};               ///< 0.1, or 1 if adaptive; the flow's rate: none, for 1
  bool theorem_eta = false;                ///< FTRL+: the largest step with a guarantee
  std::vector<double> lambda{};            ///< FTRL+: 1, which is mirror-prox
  std::optional<double> decay{};           ///< FTRL and FTRL+: eta_t = eta / t^decay; 0

  std::vector<double> discount{};      ///< alpha in y' = v - alpha y; none
  bool alternating = false;            ///< FTRL: the players update in turn
  bool adaptive = false;               ///< FTRL+: step sizes adapt to the observed payoffs
  std::vector<double> lead_eta{};      ///< FTRL+: the extrapolation step size; eta
  std::optional<double> lead_decay{};  ///< FTRL+: its decay exponent; decay

  std::optional<Feedback> feedback{};  ///< FTRL and FTRL+: full
  std::vector<double> noise{};         ///< payoff noise, per step or per root of time; none
  /// With sampled actions, uniform play has weight exploration / t^exploration_decay at step t.
  std::optional<double> exploration{};        ///< 0, or 0.1 with bandit feedback
  std::optional<double> exploration_decay{};  ///< 0
  std::optional<double> lead_exploration{};   ///< FTRL+: in the extrapolation; exploration
  std::optional<double> lead_exploration_decay{};

  /// Written rules, which replace the built-in one. `dynamics` is then resolved to `flow`, or to
  /// `ftrl` for discrete rules. Resolved settings have one rule per player.
  std::vector<LearningRule> rules{};
  /// The values of the rules' parameters, by name; the defaults that the rules declare.
  std::map<std::string, std::vector<double>> parameters{};
  /// If `rules` is empty, a continuation keeps the previous run's written rules unless this is set.
  bool uses_built_in_rule = false;

  bool draws_actions() const { return feedback.value_or(Feedback::full) != Feedback::full; }

  /// The time or the number of steps.
  double horizon() const { return time ? *time : static_cast<double>(steps.value_or(0)); }
};

enum class RandomStart { flat, shahshahani };

/// The final state of a previous simulation. See `load_continuation`.
struct Continuation {
  Arrays arrays;
  std::int64_t first = 0;
  double elapsed = 0;
  Learning learning;                       ///< supplies the settings that the new run leaves empty
  std::string game_fingerprint;            ///< empty if the scores may be used in any game
  std::optional<double> accurate_until{};  ///< set if its paths became inaccurate
  std::int64_t games = 1;                  ///< the number of games that its rows cover
  std::uint64_t seed = 0;
};

/// A distribution, one profile for all trajectories, one row per trajectory, or a previous run.
using Start = std::variant<RandomStart, Profile, Array, Continuation>;

/// Progress reporting and cancellation.
struct Monitor {
  /// Called with the completed fraction several times a second, from one thread at a time.
  std::function<void(double)> progress{};
  /// Once this is true, the run throws Interrupted.
  const std::atomic<bool>* stop = nullptr;
};

/// If `directory` is set, result arrays whose total size exceeds `max_bytes_in_memory` are spilled
/// to unnamed temporary files in that directory.
struct Storage {
  std::optional<std::filesystem::path> directory{};
  double max_bytes_in_memory = 1e9;
};

/// Trajectory k depends on the seed and k, and on none of `trajectories`, `threads` and `chunk`.
struct Batch {
  std::optional<std::int64_t> trajectories{};  ///< per game
  std::optional<std::int64_t> first{};
  std::optional<std::uint64_t> seed{};  ///< 0, or the continued run's seed
  BackendChoice backend = BackendChoice::automatic;
  Precision precision = Precision::f64;
  std::optional<int> threads{};         ///< every core that the process may use
  std::optional<std::int64_t> chunk{};  ///< maximum trajectories in memory at once
  bool keep_arrays = false;             ///< whether the result has a row per trajectory
  bool by_game = false;                 ///< whether a population's result has per-game estimates
  Monitor monitor{};
  Storage storage{};
  /// Written periodically and on interruption. If the file exists, the run resumes from it.
  std::optional<std::filesystem::path> checkpoint{};
  std::optional<double> checkpoint_every{};  ///< 60 seconds
};

}  // namespace ludyn
