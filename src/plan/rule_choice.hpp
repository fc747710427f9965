// Selects the learning rule, flags and choice maps for a RunSpec.
#pragma once

#include "plan/run_spec.hpp"

namespace ludyn::engine {

/// Returns all flags except math::kNoOverflow, which depends on the block length.
int select_flags(const RunSpec& spec);

/// Returns the first rule that supports `flags`. The simplest come first, as they are the fastest.
math::Rule select_discrete_rule(const RunSpec& spec, int flags);

/// Sets the choice-map members of `player`, so that they are valid at every point of a sweep.
void set_choice(const RunSpec& spec, int i, math::PlayerParams& player);

/// Returns the value of the parameter math::kQMinusOne.
double compute_q_minus_one(const math::PlayerParams& player, double q);
template <class Real>
double select_solver_tolerance(const RunSpec& spec, int i);

/// The maximum score change per block, in base 2. It bounds rounding error and prevents overflow.
inline double get_max_block_score_change(const math::KernelParams& params) {
  return params.is_f32 ? 40 : 400;
}

}  // namespace ludyn::engine
