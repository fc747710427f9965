// Pure equilibria, dominance and the response graph. Payoffs are compared exactly, and a profile is
// identified by its index in the payoff tables.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ludyn/game.hpp"

namespace ludyn {

/// Each player's action at a profile.
std::vector<int> decode_profile(const Game& game, std::size_t profile);

struct Equilibria {
  /// The profiles with no profitable deviation, in increasing order.
  std::vector<std::size_t> pure;
  /// The pure equilibria at which every deviation strictly lowers the deviator's payoff.
  std::vector<std::size_t> strict;
};

Equilibria find_pure_equilibria(const Game& game);

struct DominatedAction {
  int player;
  int action;
  /// A dominating action. Empty if only a mixed strategy dominates `action`.
  std::optional<int> by;

  bool operator==(const DominatedAction&) const = default;
};

struct Dominance {
  /// Sorted by player and action. Elimination is not iterated.
  std::vector<DominatedAction> actions;
  /// Whether every action was tested against all pure, and all mixed, strategies. If the game is
  /// too large for either test, `actions` may be incomplete.
  bool tested_pure = true;
  bool tested_mixed = true;
};

Dominance find_dominated_actions(const Game& game);

/// An arc of the response graph: a deviation by `player` with gain >= 0. A tie gives two arcs.
struct Response {
  std::size_t from;
  std::size_t to;
  int player;
  double gain;

  bool operator==(const Response&) const = default;
};

/// All arcs. Throws InputError if the graph has more than a million edges.
std::vector<Response> list_responses(const Game& game);

/// The response graph in Graphviz's DOT language, with pure equilibria and sinks marked.
std::string format_response_graph(const Game& game);

/// The response graph's strongly connected components with no outgoing arc, for a game of any size.
/// Each is sorted, and they are ordered by their first profiles.
std::vector<std::vector<std::size_t>> find_sink_components(const Game& game);

}  // namespace ludyn
