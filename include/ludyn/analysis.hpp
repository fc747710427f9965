// Static analysis of a game: decomposition, equilibria and theoretical predictions.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ludyn/analysis/decomposition.hpp"
#include "ludyn/analysis/guarantees.hpp"
#include "ludyn/analysis/harmonic.hpp"
#include "ludyn/analysis/mixed_equilibria.hpp"
#include "ludyn/analysis/mixed_play.hpp"
#include "ludyn/analysis/responses.hpp"
#include "ludyn/array.hpp"
#include "ludyn/game.hpp"

namespace ludyn {

struct AnalyzeOptions {
  /// The measure of the decomposition, uniform by default. It affects no other result.
  std::optional<Profile> measure;
  /// The mixed profile at which to evaluate the replicator field.
  std::optional<Profile> at;
  /// A joint distribution, flat or in the game's shape, whose coarse correlated gap is computed.
  std::optional<Array> joint;
  bool search_equilibria = false;
  /// Once this is true, the analysis throws Interrupted at the end of its current stage.
  const std::atomic<bool>* stop = nullptr;
};

/// The replicator field at one point.
struct PointAnalysis {
  Profile point;
  Profile payoff_vectors;
  Profile field;
  FieldSplit split;
  double divergence = 0;
};

/// The theory's predictions for learning in the game, as one sentence each.
struct Predictions {
  std::string recurrence;
  std::string volume;
  std::string ftrl_plus;
};

struct Analysis {
  Game game;
  Decomposition parts;
  /// Under the uniform measure. Empty if no player ever gains by deviating.
  std::optional<double> potentialness{};
  /// If true, `parts.potential_function` is the game's potential.
  bool is_potential = false;
  Harmonicity harmonicity{};
  /// The center of the harmonic measure.
  std::optional<Profile> mixed_equilibrium{};
  Equilibria equilibria{};
  std::optional<std::vector<Equilibrium>> found_equilibria{};  ///< with `search_equilibria`
  Dominance dominance{};
  std::vector<std::vector<std::size_t>> sink_components{};
  /// The guarantee of FTRL+ if all players use entropy.
  std::optional<Guarantee> guarantee{};
  Predictions predictions{};
  std::optional<PointAnalysis> at{};
  std::optional<double> coarse_correlated_gap{};
  bool are_equilibria_complete = false;  ///< whether `found_equilibria` has every extreme one
};

Analysis analyze(const Game& game, const AnalyzeOptions& options = {});

/// Returns a human-readable summary, whose length is bounded for a game of any size.
std::string to_text(const Analysis& analysis);

/// `payoffs`, `potential`, `harmonic` and `nonstrategic`, each [player, a_1, ...]; and
/// `potential_function` and `sink_component` (-1 outside the sinks), each [a_1, ...]. Up to 256
/// profiles, `responses` has a row per arc of the response graph: from, to, player and gain.
Arrays to_arrays(const Analysis& analysis);

}  // namespace ludyn
