// The Hodge decomposition of a game into a potential, a harmonic and a non-strategic part.
#pragma once

#include <optional>
#include <vector>

#include "ludyn/game.hpp"

namespace ludyn {

/// The measure with every weight 1, in which a player's mass is their action count.
Profile make_uniform_measure(const Shape& shape);

struct Decomposition {
  Profile measure;
  Game potential;
  Game harmonic;
  /// The part in which each player's payoff is independent of their own action.
  Game nonstrategic;
  /// The potential function of `potential`: a value per profile, with mean zero under `measure`.
  std::vector<double> potential_function;
};

/// Takes O(players x profiles). A part that is only rounding error is set to zero. Throws
/// InputError unless `measure` has a positive weight per player and action.
Decomposition decompose(const Game& game, const Profile& measure);
Decomposition decompose(const Game& game);

/// |potential| / (|potential| + |harmonic|) under the uniform measure. Empty if both are zero.
std::optional<double> compute_potentialness(const Game& game);

/// The same ratio under the measure of `parts`.
std::optional<double> compute_potentialness(const Decomposition& parts);

/// Whether the game has an exact potential, to within the rounding error of its payoffs. `parts`
/// must be the decomposition of `game`.
bool is_potential(const Game& game);
bool is_potential(const Game& game, const Decomposition& parts);

}  // namespace ludyn
