// The Nash equilibria of a game, mixed ones included.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "ludyn/game.hpp"

namespace ludyn {

/// The maximum total action count of a game that does not have exactly two players.
inline constexpr int kMaxMultiplayerActions = 10;
/// The limit for two players. A game that is not zero-sum is further limited to about 18x18.
inline constexpr int kMaxTwoPlayerActions = 1000;

struct Equilibrium {
  Profile strategies;
  /// False for any point of a continuum of equilibria, including its extreme points.
  bool is_isolated = true;
  /// With two players: the index of its connected component of equilibria.
  std::optional<int> component{};
};

struct EquilibriumSet {
  std::vector<Equilibrium> equilibria;
  /// Whether the list has every extreme equilibrium.
  bool is_complete = false;
};

/// For two players, returns the extreme equilibria: the isolated ones and the vertices of each
/// continuum. Payoffs within rounding error of each other count as tied. For a large zero-sum game
/// with too many extreme equilibria, returns a subset.
///
/// For other player counts, Newton's method solves each support's indifference equations, and keeps
/// the solutions at which no deviation gains 1e-9 of its player's maximum gain. A continuum is
/// sampled, and the list may be incomplete.
///
/// Throws InputError if the game is too large, and Interrupted once `*stop` is true.
EquilibriumSet find_equilibria(const Game& game, const std::atomic<bool>* stop = nullptr);

/// Returns `find_equilibria(game).equilibria`.
std::vector<Equilibrium> search_equilibria(const Game& game);

/// Throws InputError if the total action count of `shape` exceeds the limits above.
void check_equilibrium_search(const Shape& shape);

}  // namespace ludyn
