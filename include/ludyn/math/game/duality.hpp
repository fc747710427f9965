// Convex-conjugate quantities of one player's regularizer, for initialization and measurement. They
// are computed from the f64 scores, so they stay accurate where probabilities underflow.
// Throughout, k = q - 1, which may differ between lanes.
#pragma once

#include "ludyn/math/game/choice.hpp"

namespace ludyn::math {

template <class T>
LUDYN_FN bool is_zero_in_all_lanes(const T& x) {
  return !any(x < T(0) || x > T(0));
}

/// (x^k - 1) / k, given log x. It tends to log x as k tends to 0.
template <class T>
LUDYN_OUT_OF_LINE T compute_deformed_log(const T& log_x, const T& k) {
  if (is_zero_in_all_lanes(k)) return log_x;
  return select(k == T(0), log_x, expm1(k * log_x) * reciprocal(k));
}

/// The score, up to a constant, at which an action has probability x.
template <class T>
LUDYN_OUT_OF_LINE T compute_score(const T& x, const T& k) {
  if (is_zero_in_all_lanes(k - T(1))) return x - T(1);
  return select(k == T(1), x - T(1), compute_deformed_log(log(x), k));
}

/// Functions of one player's scores y and strategy x = Q(y). k is 0 in all lanes or in none.
template <class T, class Scores, class Strategies>
class DualPoint {
 public:
  LUDYN_FN DualPoint(int action_count, const T& k, const Scores& y, const Strategies& x)
      : action_count_(action_count),
        k_(k),
        y_(y),
        normalizer_(find_max(action_count, y) - compute_score(find_max(action_count, x), k)) {}

  LUDYN_OUT_OF_LINE T compute_log_probability(int a) const {
    const T z = y_[a] - normalizer_;
    return is_zero_in_all_lanes(k_) ? z : log1p(max(k_ * z, T(-1))) * reciprocal(k_);
  }

  /// h*(y) - (A - 1) / q, which has a limit at q = 0. Actions with score -infinity are permanently
  /// excluded, so omitting them changes only the constant.
  LUDYN_OUT_OF_LINE T compute_conjugate() const {
    T sum = normalizer_;
    for (int a = 0; a < action_count_; ++a) {
      sum = sum + select(is_finite(y_[a]),
                         compute_deformed_log(compute_log_probability(a), k_ + T(1)), T(0));
    }
    return sum;
  }

  /// The Fenchel coupling F(p, y) = h(p) + h*(y) - <y, p>, up to a term that depends only on p.
  LUDYN_FN T compute_coupling(const double* p) const {
    T sum = compute_conjugate();
    for (int a = 0; a < action_count_; ++a) sum = sum - T(p[a]) * y_[a];
    return sum;
  }

  /// max_p F(p, y) for q > 0. The maximum is attained at a vertex, where h = 0.
  LUDYN_FN T compute_max_coupling() const {
    T min_score = y_[0];
    for (int a = 1; a < action_count_; ++a) min_score = min(min_score, y_[a]);
    return compute_conjugate() + T(action_count_ - 1) / (k_ + T(1)) - min_score;
  }

  /// The log of Shahshahani volume per score volume, prod_a x_a^(3/2-q) / sum_a x_a^(2-q), inside
  /// the simplex.
  LUDYN_FN T compute_log_density() const {
    T log_sum(0);
    T mobility_sum(0);
    for (int a = 0; a < action_count_; ++a) {
      const T log_x = compute_log_probability(a);
      log_sum = log_sum + log_x;
      mobility_sum = mobility_sum + exp((T(1) - k_) * log_x);
    }
    return (T(0.5) - k_) * log_sum - log(mobility_sum);
  }

 private:
  int action_count_;
  T k_;
  Scores y_;
  T normalizer_;
};

}  // namespace ludyn::math
