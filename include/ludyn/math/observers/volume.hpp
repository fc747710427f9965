// The outputs that estimate a region's volume: Jacobian weights, and membership in the region.
#pragma once

#include "ludyn/math/game/sampling.hpp"
#include "ludyn/math/game/snapshot.hpp"
#include "ludyn/math/observers/exponents.hpp"
#include "ludyn/math/observers/written_outputs.hpp"

namespace ludyn::math {

/// The log of Shahshahani volume per volume of the state.
template <class T, class Pointer>
LUDYN_FN T compute_log_density(const KernelParams& params, const Columns<T>& state,
                               const Snapshot<T, Pointer>& snapshot) {
  return params.has_flag(kWrittenRule) ? compute_written_log_density(params, state, snapshot)
                                       : snapshot.compute_log_density();
}

/// Boundary points are excluded: for q > 1 many scores map to one boundary point, and only one of
/// them is a start in the region.
template <class T, class Pointer>
LUDYN_FN MaskOf<T> is_in_region(const KernelParams& params, const Snapshot<T, Pointer>& snapshot) {
  MaskOf<T> inside = T(0) < T(1);
  for (int i = 0; i < params.player_count; ++i) {
    const PlayerParams& player = params.player[i];
    const auto root = [&](int a) { return sqrt(snapshot.strategies()[player.action_index(a)]); };
    const T chord =
        compute_chord<T>(params.region.center + player.action_offset, player.action_count, root);
    inside = inside && chord <= T(params.region.chord);
    if (!any(snapshot.get_parameter(i, kQMinusOne) > T(0))) continue;
    const auto dual = snapshot.make_dual_point(i);
    for (int a = 0; a < player.action_count; ++a)
      inside = inside && is_finite(dual.compute_log_probability(a));
  }
  return inside;
}

template <class T, class Pointer>
LUDYN_FN void measure_volume(const KernelParams& params, const VolumeOutputColumns& columns,
                             const Columns<T>& table, const Columns<T>& state,
                             const Snapshot<T, Pointer>& snapshot) {
  if (columns.score_weights != kAbsent) {
    const T start = -state[params.state.log_density];
    const T growth = compute_log_determinant(params, state);
    table[columns.score_weights] = start + growth;
    table[columns.score_weights + 1] = start;
    table[columns.score_weights + 2] = fma(T(0.5), growth, start);
  }
  if (columns.log_weight != kAbsent) {
    table[columns.log_weight] = compute_log_density(params, state, snapshot) -
                                state[params.state.log_density] +
                                compute_log_determinant(params, state);
  }
  if (columns.hit != kAbsent) table[columns.hit] = indicator<T>(is_in_region(params, snapshot));
}

}  // namespace ludyn::math
