// Choice maps Q(y) = argmax_x <y, x> - h(x), for h(x) = sum_a (x_a - x_a^q) / (q (1 - q)).
//
// With k = q - 1 they are all x_a = (1 + k (y_a - c))_+^(1/k), where c makes the sum 1.
#pragma once

#include "ludyn/math/core/storage.hpp"
#include "ludyn/math/kernel/params.hpp"

namespace ludyn::math {

/// The factor from natural to working scores. Entropic scores are in base 2, so softmax uses exp2.
LUDYN_FN constexpr double get_score_unit(int choice) { return choice == kEntropy ? kLog2E : 1; }

/// The maximum action count for which the choice maps of q = 2 and 3/2 are computed by ranking.
inline constexpr int kMaxRankedActions = 12;

enum class ChoiceMethod { softmax, two_actions, ranking, iteration };

/// The method by which one thread evaluates a choice map. `power` is |1 / k|, if that is whole.
LUDYN_FN constexpr ChoiceMethod select_choice_method(int choice, int power, int action_count) {
  if (choice == kEntropy) return ChoiceMethod::softmax;
  const bool is_piecewise = choice == kEuclidean || (choice == kPositivePower && power == 2);
  if (action_count == 2 &&
      (is_piecewise || choice == kLogBarrier || (choice == kNegativePower && power == 2)))
    return ChoiceMethod::two_actions;
  return is_piecewise && action_count <= kMaxRankedActions ? ChoiceMethod::ranking
                                                           : ChoiceMethod::iteration;
}

/// The maximum integer |1 / k| for which powers are computed by multiplication.
inline constexpr int kMaxPower = 15;

/// The bound on |S - 1|, for the weight sum S, below which one second-order correction reaches
/// rounding level. The remaining error is |S - 1|^3, or |S - 1|^(1/k) near a nonsmooth point.
template <class Real>
LUDYN_FN double compute_solver_tolerance(double q, int action_count) {
  const double epsilon = kEpsilon<Real>;
  const double smooth = 0.8 * exp2(log2(epsilon / (1 + action_count / 8.0)) / 3);
  const double nonsmooth = 0.5 * exp2((q - 1) * log2(epsilon));
  return max(min(smooth, nonsmooth), 2 * epsilon * (1 + sqrt(1.0 * action_count)));
}

/// One player's regularizer, with k = q - 1.
template <class T>
struct RegularizerParams {
  T k;
  T solver_tolerance;  ///< see `compute_solver_tolerance`
  int power;           ///< |1 / k|, if that is whole
};

/// The unnormalized probability u^(1/k), with u = 1 + k z, divided by 1, u and u^2. `slope` is the
/// derivative with respect to the score, x^(2-q).
template <class T>
struct Weight {
  T value, slope, curvature;
};

template <class T>
LUDYN_FN T raise_to_power(T x, int power) {
  T product(1);
  for_each(Fixed<4>{}, [&](int bit) {
    if ((power >> bit & 1) != 0) product = product * x;
    x = x * x;
  });
  return product;
}

/// The weight at y - c = z - level. `leader_base` is u at z = 0, which is 1 - k level.
template <int Kind, class T>
LUDYN_FN Weight<T> compute_weight(const RegularizerParams<T>& regularizer, const T& z,
                                  const T& level, const T& leader_base) {
  if constexpr (Kind == kEuclidean) {
    const T u = leader_base + z;
    return {max(u, T(0)), indicator<T>(u > T(0)), T(0)};
  } else if constexpr (Kind == kLogBarrier || Kind == kNegativePower) {
    const T inverse = reciprocal(fma(regularizer.k, z, leader_base));
    const T x = Kind == kLogBarrier ? inverse : raise_to_power(inverse, regularizer.power);
    return {x, x * inverse, x * inverse * inverse};
  } else if constexpr (Kind == kPositivePower) {
    const T u = max(fma(regularizer.k, z, leader_base), T(0));
    const T lower = raise_to_power(u, regularizer.power - 2);
    return {lower * u * u, lower * u, regularizer.power == 2 ? indicator<T>(u > T(0)) : lower};
  } else {
    // Evaluating log2(1 + kz) from kz keeps full precision as q tends to 1.
    const T kz = max(regularizer.k * (z - level), T(-1));
    const T x = exp2(log2_1p(kz) * reciprocal(regularizer.k));
    const T inverse = reciprocal(max(T(1) + kz, T(kEpsilon<T> / 4)));
    return {x, x * inverse, x * inverse * inverse};
  }
}

/// The derivative of an unnormalized probability by its score: x^(2-q) on the support, else 0.
template <class T>
LUDYN_FN T compute_mobility(int choice, const T& k, const T& x) {
  if (choice == kEntropy) return x;
  if (choice == kEuclidean) return indicator<T>(x > T(0));
  if (choice == kLogBarrier) return x * x;
  return select(x > T(0), exp2((T(1) - k) * log2(x)), T(0));
}

template <class Count, class Vector, class T>
LUDYN_FN void normalize(Count action_count, Vector x, const T& sum) {
  const T inverse = reciprocal(sum);
  for_each(action_count, [&](int a) { x[a] = x[a] * inverse; });
}

/// Halley's method on S(c) = 1, for the convex weight sum S, limited to twice Newton's step. For k
/// > 1/2 it is Newton's method, because S'' is unbounded where the support changes.
template <class ThreadGroup, int Kind, class Count, class Scores, class Vector, class T,
          class Scratch>
LUDYN_FN void solve_choice(const RegularizerParams<T>& regularizer, Count action_count,
                           const Scores& z, Vector x, T& level, Scratch scratch) {
  constexpr bool kHasCurvature = Kind != kEuclidean;
  auto slopes = scratch.allocate(action_count);
  auto curvatures = scratch.allocate(action_count);
  const T halley_factor = select(regularizer.k > T(0.5), T(0), T(0.5) * (T(1) - regularizer.k));
  T negated_step(0);
  iterate_to_fixed_point(level, [&](const T& trial) {
    Weight<T> sum{T(0), T(0), T(0)};
    const T leader_base = fma(T(0) - regularizer.k, trial, T(1));
    for_each(action_count, [&](int a) {
      const Weight<T> weight = compute_weight<Kind>(regularizer, z[a], trial, leader_base);
      x[a] = weight.value;
      slopes[a] = weight.slope;
      if constexpr (kHasCurvature) curvatures[a] = weight.curvature;
      sum = {sum.value + weight.value, sum.slope + weight.slope, sum.curvature + weight.curvature};
    });
    const T deficit = T(1) - ThreadGroup::sum(sum.value);
    const T slope = ThreadGroup::sum(sum.slope);
    if constexpr (kHasCurvature) {
      const T squared = slope * slope;
      const T denominator = fma(halley_factor * deficit, ThreadGroup::sum(sum.curvature), squared);
      negated_step = deficit * slope * reciprocal(max(denominator, T(0.5) * squared));
    } else {
      negated_step = deficit * reciprocal(slope);
    }
    level = max(trial - negated_step, T(0));
    return select(square(deficit) > square(regularizer.solver_tolerance), level, trial);
  });
  const T second_order_term = negated_step * halley_factor;
  for_each(action_count, [&](int a) {
    const T weight =
        fma(negated_step,
            kHasCurvature ? fma(second_order_term, curvatures[a], slopes[a]) : slopes[a], x[a]);
    x[a] = Kind == kLogBarrier || Kind == kNegativePower ? weight : max(weight, T(0));
  });
}

/// Euclidean projection, with c = max_n (sum of the n highest scores - 1) / n.
template <class T, class Count, class Scores, class Vector>
LUDYN_FN void project_onto_simplex(Count action_count, const Scores& z, Vector x) {
  const Vector& max_sums = x;  // entry n - 1: the maximum sum of n of the scores visited
  for_each(action_count, [&](int a) {
    for_each_between(0, a + 1, action_count, [&](int step) {
      const int n = a - step;
      const T extended_sum = n == 0 ? z[a] : max_sums[n - 1] + z[a];
      max_sums[n] = n == a ? extended_sum : max(max_sums[n], extended_sum);
    });
  });
  T c(-1);
  for_each_between(1, action_count, action_count, [&](int n) {
    const T fraction(RealOf<T>(1) / RealOf<T>(n + 1));
    c = max(c, (max_sums[n] - T(1)) * fraction);
  });
  for_each(action_count, [&](int a) { x[a] = max(z[a] - c, T(0)); });
}

/// The choice map of q = 3/2, x_a = (z_a - c)_+^2 / 4, for scores whose maximum is 0. If the n
/// highest scores form the support, c is their mean minus r, where r^2 = 4 / n - their variance.
/// The next score is in the support too if it is within r of that mean.
template <class T, class Count, class Scores, class Vector>
LUDYN_FN void solve_quadratic_choice(Count action_count, const Scores& z, Vector x) {
  using Real = RealOf<T>;
  const Vector& sorted = x;  // in descending order
  for_each(action_count, [&](int a) {
    T inserted = z[a];
    for_each_between(0, a, action_count, [&](int n) {
      const T higher = max(sorted[n], inserted);
      inserted = min(sorted[n], inserted);
      sorted[n] = higher;
    });
    sorted[a] = inserted;
  });
  T mean(0);
  T squared_radius(4);
  for_each_between(1, action_count, action_count, [&](int n) {
    const T deviation = sorted[n] - mean;
    const T squared_deviation = square(deviation);
    const T extended_mean = fma(T(Real(1) / Real(n + 1)), deviation, mean);
    const T extended_squared_radius =
        fma(T(Real(-1) / Real(n + 1)), squared_deviation, squared_radius) *
        T(Real(n) / Real(n + 1));
    mean = select(squared_deviation < squared_radius, extended_mean, mean);
    squared_radius =
        select(squared_deviation < squared_radius, extended_squared_radius, squared_radius);
  });
  const T leader_base = T(0.5) * (sqrt(squared_radius) - mean);
  for_each(action_count, [&](int a) { x[a] = square(max(fma(T(0.5), z[a], leader_base), T(0))); });
}

/// The probability of the lower-scoring of two actions, in closed form for q = 0 or 1/2.
template <int Kind, class T>
LUDYN_FN T compute_trailing_probability(const T& score_gap) {
  // sqrt(a^2 + b), with a clamped so that a^2 cannot overflow.
  const auto stable_hypot = [](const T& a, const T& b) {
    const T clamped = min(a, T(1e15));
    return max(a, sqrt(fma(clamped, clamped, b)));
  };
  const T half = T(0.5) * score_gap;
  if constexpr (Kind == kLogBarrier) {
    return reciprocal(T(1) + half + stable_hypot(half, T(1)));
  } else {
    // The two values of u differ by `half`, and their product is 1 + sqrt(1 + half^2).
    const T clamped = min(half, T(1e15));
    const T product = T(1) + sqrt(fma(clamped, clamped, T(1)));
    return square(T(2) * reciprocal(half + stable_hypot(half, T(4) * product)));
  }
}

/// The probabilities of two actions, in closed form for q = 0, 1/2, 3/2 or 2.
template <int Kind, class T>
LUDYN_FN void solve_two_actions(const T& y0, const T& y1, T& x0, T& x1) {
  if constexpr (Kind == kEuclidean || Kind == kPositivePower) {
    // The two values of u are middle +- offset.
    const T offset = min(max(T(Kind == kEuclidean ? 0.5 : 0.25) * (y0 - y1), T(-0.5)), T(0.5));
    const T middle = Kind == kEuclidean ? T(0.5) : sqrt(T(0.5) - square(offset));
    x0 = Kind == kEuclidean ? middle + offset : square(middle + offset);
    x1 = Kind == kEuclidean ? middle - offset : square(middle - offset);
  } else {
    const T trailing = compute_trailing_probability<Kind>(max(y0 - y1, y1 - y0));
    x0 = select(y0 > y1, T(1) - trailing, trailing);
    x1 = select(y1 > y0, T(1) - trailing, trailing);
  }
}

/// Computes x = Q(y) for working scores y of any magnitude, and overwrites y. `level` is c - max y:
/// the solver's initial guess (0 for a cold start) on entry, and its solution on exit.
template <class ThreadGroup, int Kind, class Count, class Scores, class Vector, class T,
          class Scratch>
LUDYN_FN void apply_choice_map(Fixed<Kind>, const RegularizerParams<T>& regularizer,
                               Count action_count, Scores& y, Vector x, T& level, Scratch scratch) {
  const ChoiceMethod method = ThreadGroup::kSize == 1
                                  ? select_choice_method(Kind, regularizer.power, action_count)
                                  : ChoiceMethod::iteration;
  if constexpr (Kind != kEntropy && Kind != kTsallis) {
    if (method == ChoiceMethod::two_actions)
      return solve_two_actions<Kind, T>(y[0], y[action_count - 1], x[0], x[action_count - 1]);
  }
  const T max_score = ThreadGroup::max(find_max(action_count, y));
  if constexpr (Kind == kEntropy) {
    T sum(0);
    for_each(action_count, [&](int a) {
      const T weight = exp2(y[a] - max_score);
      x[a] = weight;
      sum = sum + weight;
    });
    normalize(action_count, x, ThreadGroup::sum(sum));
  } else {
    for_each(action_count, [&](int a) { y[a] = y[a] - max_score; });
    if (Kind == kEuclidean && method == ChoiceMethod::ranking) {
      project_onto_simplex<T>(action_count, y, x);
    } else if (Kind == kPositivePower && method == ChoiceMethod::ranking) {
      solve_quadratic_choice<T>(action_count, y, x);
    } else {
      solve_choice<ThreadGroup, Kind>(regularizer, action_count, y, x, level, scratch);
    }
  }
}

}  // namespace ludyn::math
