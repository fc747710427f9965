// The limits on the size of a Taylor step. Each is computed from one lane's series, so no step is
// rejected. Sizes are in nominal macro steps.
#pragma once

#include "ludyn/math/rules/taylor_series.hpp"

namespace ludyn::math {

/// The largest size at which each of the last two terms is within the tolerance: per unit of time,
/// or per step for a size below 1. Score errors are relative to the fastest score in the support.
/// The terms do not show a small mode beside a larger motion, as near a saddle, so the size must
/// also resolve the linearized flow.
template <class Model, class Series>
LUDYN_FN auto limit_truncation_error(const Model& model, const Series& series) {
  using T = typename Model::Number;
  const auto find_max_rate = [&](int n) {
    // With one opponent, the strategies' error bounds that of the scores outside the support.
    const bool needs_all_actions = n > 0 && model.player_count() > 2;
    T max_rate(0);
    for_each(model.player_count(), [&](auto i) {
      T player_max(0);
      model.for_each_action(i, [&](int k) {
        const T rate = compute_magnitude(series.score_rate(n, k));
        player_max = max(player_max, needs_all_actions ? rate : series.mask_support(k, rate));
      });
      max_rate = max(max_rate, player_max * compute_magnitude(series.get_speed(i)));
    });
    return max_rate;
  };
  const T inverse_rate = reciprocal(min(max(find_max_rate(0), T(1e-100)), T(1)));
  T log2_size = fma(T(-0.5), log2(max(series.coupling(), T(0x1p-128))),
                    log2(T(model.params().taylor.max_coupled_size)));
  LUDYN_UNROLL
  for (int n = kTaylorDegree - 1; n <= kTaylorDegree; ++n) {
    T term = max(find_max_rate(n) * inverse_rate, T(1 / kHuge<T>));
    for_each(model.total_action_count(),
             [&](int k) { term = max(term, compute_magnitude(series.strategy(n, k))); });
    const T log2_ratio = T(model.params().taylor.log2_tolerance) - log2(term * T(1.0 / (n + 1)));
    log2_size = min(log2_size, max(log2_ratio * T(1.0 / n), log2_ratio * T(1.0 / (n + 1))));
  }
  return exp2(log2_size);
}

/// Reduces `size` until no entropic score changes by more than `max_score_change`. The last terms
/// do not bound the error of a rare action whose probability changes by a larger factor. An action
/// outside the support may fall by any amount, and rise by its distance from the support too.
template <class Model, class Series, class T>
LUDYN_FN T limit_score_change(const Model& model, const Series& series, const T& size) {
  T max_ratio(1);
  for_each(model.player_count(), [&](auto i) {
    if (model.choice(i) != kEntropy) return;
    const T speed = series.get_speed(i);
    model.for_each_action(i, [&](int k) {
      const T rate = speed * series.score_rate(0, k);
      const T curvature = fma(size * T(2.0 / 3), compute_magnitude(series.score_rate(2, k)),
                              compute_magnitude(series.score_rate(1, k)));
      // The bound is convex in `size`, so dividing `size` by the ratio is sufficient.
      const T change = size * fma(size * (T(0.5) * compute_magnitude(speed)), curvature,
                                  max(rate, series.mask_support(k, T(0) - rate)));
      const T max_change = fma(min(series.margin(k), T(0)), T(-1 / kLog2E),
                               T(model.params().taylor.max_score_change));
      max_ratio = max(max_ratio, change * reciprocal(max_change));
    });
  });
  return size * reciprocal(max_ratio);
}

/// Reduces `size` until the observers' quintic Hermite interpolation is within its error bound.
/// On [0, 1], its error for t^n is at most (n - 5)^2 / 432.
template <class Model, class Series, class T>
LUDYN_FN T limit_dense_output_error(const Model& model, const Series& series, const T& size) {
  const auto powers = Series::make_value_weights(size);
  T error(0);
  LUDYN_UNROLL
  for (int n = 6; n <= kTaylorDegree; ++n) {
    T term(0);
    for_each(model.total_action_count(),
             [&](int k) { term = max(term, compute_magnitude(series.strategy(n, k))); });
    error = fma(term * T(square(n - 5) / 432.0), powers[n], error);
  }
  const T ratio = max(error * T(1 / model.params().taylor.max_dense_output_error), T(1));
  return size * exp2(log2(ratio) * T(-1.0 / 6));
}

/// A lower bound on the time of the first support change of a player with q > 1, or a time of at
/// least `size`. Each action's distance d from its event satisfies d(t + s) >= d + d's - M s^2 / 2,
/// where M bounds |d''|. Advancing to the first root of these parabolas cannot skip an event, even
/// a grazing one, and converges quadratically.
template <class Model, class Series, class T>
LUDYN_FN T find_support_change(const Model& model, const Series& series, const T& size,
                               typename Model::Scratch scratch) {
  constexpr int kIterationCount = 3;
  auto initial_distance = scratch.allocate(model.total_action_count());
  auto scale = scratch.allocate(model.total_action_count());
  auto max_curvature = scratch.allocate(model.total_action_count());
  const auto for_each_nonsmooth_action = [&](const auto& body) {
    for_each(model.player_count(), [&](auto i) {
      if (model.choice(i) != kEntropy) model.for_each_action(i, [&](int k) { body(i, k); });
    });
  };

  const auto powers = Series::make_value_weights(size);
  for_each_nonsmooth_action([&](auto i, int k) {
    // An action exits at u = 0 and enters at twice the threshold, so each distance is positive.
    const T distance = compute_magnitude(series.margin(k)) + series.compute_support_threshold(i);
    // A hitting time needs a small relative error in a vanishing power of u.
    const bool limits_decay =
        model.choice(i) != kEuclidean && model.params().state.converged_at != kAbsent;
    initial_distance[k] =
        limits_decay ? distance - series.mask_support(k, T(0.5) * distance) : distance;
    const T slope = model.get_parameter(i, kQMinusOne) * series.get_speed(i);
    scale[k] = select(series.margin(k) > T(0), slope, T(0) - slope);
    T sum(0);
    LUDYN_UNROLL
    for (int n = 1; n <= kTaylorDegree; ++n)
      sum = fma(T(n) * powers[n - 1], compute_magnitude(series.score_rate(n, k)), sum);
    max_curvature[k] = sum * compute_magnitude(slope);
  });

  T time(0);
  LUDYN_NO_UNROLL
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
    const auto value_weights = Series::make_value_weights(time);
    const auto integral_weights = Series::make_integral_weights(time);
    T max_inverse_step(1 / kHuge<T>);
    for_each_nonsmooth_action([&](auto, int k) {
      T distance = initial_distance[k];
      T rate = series.score_rate(0, k);
      if (iteration > 0) {
        distance = fma(scale[k], series.sum_score_rate(k, integral_weights), distance);
        rate = series.sum_score_rate(k, value_weights);
      }
      rate = rate * scale[k];
      const T twice_distance = max(distance + distance, T(kEpsilon<T>));
      const T root = sqrt(fma(twice_distance, max_curvature[k], rate * rate));
      max_inverse_step = max(max_inverse_step, (root - rate) * reciprocal(twice_distance));
    });
    time = min(time + reciprocal(max_inverse_step), size);
  }
  return time;
}

}  // namespace ludyn::math
