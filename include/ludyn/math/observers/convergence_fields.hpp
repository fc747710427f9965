// The parameters, state columns and outputs of ConvergenceObserver.
#pragma once

#include "ludyn/math/core/storage.hpp"

namespace ludyn::math {

struct ConvergenceParams {
  double horizon;
  double largest_gain, rounding_gap;  ///< in payoff units
  double rounding_residual;           ///< the relative residual that rounding error can cause
  double stall_residual;              ///< a tighter bound, for stopping early
  double rest_perturbation;           ///< of a score; keeps the residual below that bound
  double min_support_probability;     ///< smaller probabilities are outside the limit's support
};

struct ConvergenceStateLayout {
  int converged_at = kAbsent;  ///< the time of the last entry into the threshold, or NaN if outside
  int hitting_time = kAbsent;
  int late_peaks = kAbsent;  ///< the maximum residual in 80-90% and in 90-100% of the run
};

struct ConvergenceOutputColumns {
  int converged = kAbsent, converged_pure = kAbsent, has_hit = kAbsent;  ///< 0 or 1
  int limit = kAbsent;            ///< the strategies, or the pure profile that they approach
  int converged_at = kAbsent;     ///< NaN if not converged
  int time_spent = kAbsent;       ///< `converged_at`, or the horizon if not converged
  int hitting_time = kAbsent;     ///< NaN if the residual was never within the threshold
  double max_peak_ratio = 1e300;  ///< a larger ratio of the late peaks means a growing residual
};

}  // namespace ludyn::math
