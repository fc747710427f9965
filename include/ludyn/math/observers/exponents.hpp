// Lyapunov exponents and orbit classification, from the growth of a state's tangent vectors.
#pragma once

#include "ludyn/math/observers/tangents.hpp"

namespace ludyn::math {

/// The log of the growth factor of score volume, or 0 without tangents.
template <class T>
LUDYN_FN T compute_log_determinant(const KernelParams& params, const Columns<T>& state) {
  T sum(0);
  for (int d = 0; d < params.tangents.direction_count; ++d)
    sum = sum + state[params.state.stretch + d];
  return sum;
}

template <class T>
LUDYN_FN void measure_exponents(const KernelParams& params, const TangentOutputColumns& columns,
                                const Columns<T>& table, const Columns<T>& state) {
  const int direction_count = params.tangents.direction_count;
  const int score_direction_count = direction_count < count_state_dimensions(params)
                                        ? direction_count
                                        : count_state_dimensions(params);
  const T diagonal_count = count_diagonal_directions(params, state);
  const auto is_transverse = [&](int d) {
    return T(d) >= diagonal_count && T(d) < T(score_direction_count);
  };
  const Columns<T> exponents = table + columns.exponents;
  for (int d = 0; d < direction_count; ++d) {
    const T before = columns.stretch_before == kAbsent ? T(0) : table[columns.stretch_before + d];
    T exponent = (state[params.state.stretch + d] - before) / T(columns.window);
    if (params.state.collapse_age != kAbsent)
      exponent = select(state[params.state.collapse_age + d] < T(columns.window), T(-infinity()),
                        exponent);
    for (int k = d < score_direction_count ? 0 : score_direction_count; k < d; ++k) {
      const T other = exponents[k];
      const auto swaps = other < exponent && (is_transverse(k) || !is_transverse(d));
      exponents[k] = select(swaps, exponent, other);
      exponent = select(swaps, other, exponent);
    }
    exponents[d] = exponent;
  }

  // A memory direction that contracts below sqrt(epsilon) per step cannot be resolved.
  const T min_exponent(0.5 * log(params.is_f32 ? kEpsilon<float> : kEpsilon<double>));
  for (int d = score_direction_count; d < direction_count; ++d)
    exponents[d] = select(exponents[d] < min_exponent, T(-infinity()), exponents[d]);

  T sum(0);
  T change(0);
  for (int d = 0; d < score_direction_count; ++d) {
    sum = sum + exponents[d];
    if (columns.exponent_change != kAbsent) {
      const T difference = abs(exponents[d] - table[columns.exponents_before + d]);
      change = max(change, select(is_transverse(d) || !is_finite(difference), T(0), difference));
    }
    if (columns.transverse_exponents != kAbsent)
      table[columns.transverse_exponents + d] =
          select(is_transverse(d), exponents[d], T(not_a_number()));
    exponents[d] = select(is_transverse(d), T(not_a_number()), exponents[d]);
  }
  if (columns.exponent_change != kAbsent) table[columns.exponent_change] = change;
  if (columns.exponent_sum != kAbsent) table[columns.exponent_sum] = sum;
}

/// Classifies an orbit as chaotic, regular or undecided, from the leading tangent's growth in each
/// half of the window and the rest residual. docs/long-run.md gives the rules and calibration.
template <class T>
LUDYN_FN void classify_orbit(const KernelParams& params, const OutputColumns& columns,
                             const Columns<T>& table, const T& slowest_rate) {
  // In shorter runs, sticky chaotic orbits are indistinguishable from regular ones.
  constexpr double kMinTimeScales = 2e4;
  const T rest_residual = table[columns.rest_residual];
  const ChaosCriteria& criteria = columns.chaos;
  const T exponent = table[columns.exponents];
  const T growth = exponent * T(columns.window);
  const T early_growth = table[columns.exponents_before] * T(criteria.early_window);
  const T late_growth = growth - early_growth;
  const auto chaotic = exponent > T(columns.threshold) && late_growth >= T(0.5) * early_growth &&
                       late_growth > T(0) &&
                       min(rest_residual, T(table[columns.rest_residual_before])) > T(1e-3);
  const auto is_at_rest = rest_residual <= T(params.is_f32 ? 1e-5 : 1e-9);
  const auto contracts = late_growth < T(-criteria.min_contraction) || exponent < T(-kHuge<T>);
  const T time_scales =
      min(T(criteria.time_scales), T(criteria.time_scales_per_rate) * slowest_rate);
  const auto is_linear = time_scales >= T(kMinTimeScales) &&
                         growth <= log(max(time_scales, T(1))) &&
                         exponent <= T(columns.threshold) && late_growth <= T(2);
  const auto regular = is_at_rest || contracts || is_linear || T(criteria.is_planar ? 1 : 0) > T(0);
  table[columns.chaotic] = indicator<T>(chaotic && !regular);
  table[columns.regular] = indicator<T>(regular);
  table[columns.undecided] = indicator<T>(!chaotic && !regular);
}

template <class T>
LUDYN_FN void measure_tangents(const KernelParams& params, const TangentOutputColumns& columns,
                               const Columns<T>& table, const Columns<T>& state) {
  if (columns.stretch != kAbsent)
    copy(params.tangents.direction_count, state + params.state.stretch, table + columns.stretch);
  if (columns.exponents != kAbsent) measure_exponents(params, columns, table, state);
}

}  // namespace ludyn::math
