// ConvergenceObserver's initial state and its outputs: the verdict, its times, and the limit point.
#pragma once

#include "ludyn/math/game/snapshot.hpp"

namespace ludyn::math {

template <class T>
LUDYN_FN void initialize_convergence(const ConvergenceStateLayout& layout,
                                     const Columns<T>& state) {
  state[layout.converged_at] = state[layout.hitting_time] = T(not_a_number());
  fill(2, state + layout.late_peaks, T(0));
}

/// The payoff in v of the player's action in `pure`, minus its best alternative's (-inf if none).
template <class T, class Pointer>
LUDYN_FN T compute_payoff_margin(const PlayerParams& player, const Pointer& pure,
                                 const Pointer& v) {
  T chosen(0);
  T best_other(-infinity());
  for (int k = player.action_offset; k < player.action_offset + player.action_count; ++k) {
    chosen = fma(pure[k], v[k], chosen);
    best_other = select(pure[k] > T(0), best_other, max(best_other, v[k]));
  }
  return chosen - best_other;
}

/// Whether `pure` is a strict equilibrium whose payoff margins here are at least 1% of those there.
template <class T, class Pointer>
LUDYN_FN MaskOf<T> is_attracted_to(const KernelParams& params, Snapshot<T, Pointer>& snapshot,
                                   const Pointer& pure, const Pointer& margins) {
  const Pointer vertex_payoffs = snapshot.compute_payoffs_at(pure);
  for (int i = 0; i < params.player_count; ++i)
    margins[i] = compute_payoff_margin<T>(params.player[i], pure, vertex_payoffs);
  const Pointer current_payoffs = snapshot.compute_payoffs();
  MaskOf<T> is_attracted = T(0) < T(1);
  for (int i = 0; i < params.player_count; ++i)
    is_attracted =
        is_attracted && margins[i] > T(0) &&
        compute_payoff_margin<T>(params.player[i], pure, current_payoffs) >= T(0.01) * margins[i];
  return is_attracted;
}

/// The limit is the profile of most probable actions if that is the entire support, or if it is a
/// strict equilibrium that attracts the current point. Otherwise, as at an interior discounted
/// fixed point, it is the current point.
template <class T, class Pointer>
LUDYN_FN void measure_limit(const KernelParams& params, const OutputColumns& columns,
                            const Columns<T>& table, Snapshot<T, Pointer>& snapshot,
                            const Pointer& workspace) {
  const Pointer& pure = workspace;
  const Pointer x = snapshot.strategies();
  T total_discount(params.has_flag(kFixedPointCriterion) ? 1 : 0);
  for (int i = 0; i < params.player_count; ++i)
    total_discount = total_discount + snapshot.get_parameter(i, kDiscountPerStep);
  const T resolved = T(10) * sqrt(max(snapshot.compute_nash_gap(), T(params.rounding_gap)) /
                                  T(params.largest_gain));
  const T support_threshold =
      select(total_discount > T(0), T(1e-300), min(T(params.min_support_probability), resolved));
  T support_size(0);
  T mode_count(0);
  for (int i = 0; i < params.player_count; ++i) {
    const PlayerParams& player = params.player[i];
    const T max_probability = find_max(player.action_count, x + player.action_offset);
    for (int k = player.action_offset; k < player.action_offset + player.action_count; ++k) {
      pure[k] = indicator<T>(x[k] == max_probability);
      mode_count = mode_count + pure[k];
      support_size = support_size + indicator<T>(x[k] >= support_threshold);
    }
  }
  const auto is_attracted =
      is_attracted_to(params, snapshot, pure, workspace + params.total_action_count) &&
      total_discount <= T(0);
  const auto is_pure = mode_count == T(params.player_count) &&
                       (support_size == T(params.player_count) || is_attracted);
  if (columns.converged_pure != kAbsent)
    table[columns.converged_pure] = select(is_pure, table[columns.converged], T(0));
  for_each_action_index(params, [&](const PlayerParams&, int game_index, int action_index) {
    table[columns.limit + game_index] = select(is_pure, pure[action_index], x[action_index]);
  });
}

/// The final fraction of a run that an unfinished trajectory must spend within the threshold. One
/// that entered later, or whose residual is growing, is undecided.
inline constexpr double kMinDwellFraction = 0.1;

template <class T>
LUDYN_FN void measure_convergence(const KernelParams& params, const OutputColumns& columns,
                                  const Columns<T>& table, const Columns<T>& state) {
  const T horizon(columns.elapsed - params.prior_elapsed_time);
  const T entry = state[params.state.converged_at];
  const T hitting_time = state[params.state.hitting_time];
  const T previous_peak = state[params.state.late_peaks];
  const auto is_growing = previous_peak > T(0) && state[params.state.late_peaks + 1] >
                                                      max(T(columns.max_peak_ratio) * previous_peak,
                                                          T(params.rounding_residual));
  const auto converged = state[params.state.finished] > T(0) ||
                         (entry <= T(1 - kMinDwellFraction) * horizon && !is_growing);
  table[columns.converged] = indicator<T>(converged);
  table[columns.converged_at] = select(converged, entry, T(not_a_number()));
  if (columns.time_spent != kAbsent) table[columns.time_spent] = select(converged, entry, horizon);
  if (columns.undecided != kAbsent)
    table[columns.undecided] = indicator<T>(is_finite(entry) && !converged);
  if (columns.hitting_time != kAbsent) table[columns.hitting_time] = hitting_time;
  if (columns.has_hit != kAbsent) table[columns.has_hit] = indicator<T>(is_finite(hitting_time));
}

}  // namespace ludyn::math
