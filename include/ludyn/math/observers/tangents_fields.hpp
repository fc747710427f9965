// The parameters, state columns and outputs of tangent vectors and Lyapunov exponents.
#pragma once

#include "ludyn/math/core/storage.hpp"

namespace ludyn::math {

struct TangentParams {
  int direction_count;
  int length;           ///< of one tangent: the scores, then the memory if there is one
  const double* basis;  ///< the initial directions, in pivot-last order
};

struct TangentStateLayout {
  int tangents =
      kAbsent;            ///< one tangent per padded direction, then a workspace of the same length
  int stretch = kAbsent;  ///< per direction: the log of its cumulative growth
  int collapse_age = kAbsent;  ///< per direction of a written rule: the time since it collapsed
};

/// The thresholds of `classify_orbit`.
struct ChaosCriteria {
  double early_window;          ///< the averaging time of `exponents_before`
  double min_contraction;       ///< of the log of the leading tangent's length
  double time_scales;           ///< the window length times the game's fastest rate
  double time_scales_per_rate;  ///< multiplies an orbit's `estimate_slowest_rate`
  bool is_planar;               ///< a two-dimensional flow cannot be chaotic
};

struct TangentOutputColumns {
  int stretch = kAbsent;
  /// In descending order, over the `window` since `stretch_before` was written. Both have a column
  /// per direction; in symmetric play, exactly one of the two is NaN.
  int exponents = kAbsent, transverse_exponents = kAbsent;
  int stretch_before = kAbsent, exponents_before = kAbsent;  ///< written by earlier measurements
  int exponent_change = kAbsent;  ///< the maximum difference from `exponents_before`
  int exponent_sum = kAbsent;
  int chaotic = kAbsent, regular = kAbsent;  ///< see `classify_orbit`
  int rest_residual = kAbsent;
  int rest_residual_before = kAbsent;  ///< at the time of `exponents_before`
  double window = 0;
  double threshold = 0;  ///< on the leading exponent
  ChaosCriteria chaos{};
};

}  // namespace ludyn::math
