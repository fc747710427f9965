// Quantities defined at a mixed strategy profile, or at a joint distribution over pure profiles.
#pragma once

#include <span>

#include "ludyn/analysis/decomposition.hpp"
#include "ludyn/game.hpp"

namespace ludyn {

/// v_ia(x), the expected payoff of each action when the other players play x.
Profile compute_payoff_vectors(const Game& game, const Profile& x);

/// The replicator dynamics' velocity, x_ia (v_ia - <v_i, x_i>).
Profile compute_replicator_field(const Game& game, const Profile& x);

/// The replicator field's Shahshahani divergence, (1/2) sum_i sum_a (v_ia - <v_i, x_i>).
double compute_shahshahani_divergence(const Game& game, const Profile& x);

/// The replicator fields of the potential and harmonic parts. Their sum is the game's field.
struct FieldSplit {
  Profile irrotational;
  Profile incompressible;
};

/// `uniform_parts` must be the game's decomposition for the uniform measure.
FieldSplit split_field(const Game& game, const Profile& x);
FieldSplit split_field(const Decomposition& uniform_parts, const Profile& x);

/// max_i max_b (u_i(b; z_-i) - u_i(z)), where `joint` is z: a probability per profile.
/// It is at most zero for a coarse correlated equilibrium.
double compute_coarse_correlated_gap(const Game& game, std::span<const double> joint);

}  // namespace ludyn
