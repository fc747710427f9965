// The parameters, state columns and outputs of RegretObserver.
#pragma once

#include "ludyn/math/core/storage.hpp"

namespace ludyn::math {

struct RegretParams {
  const double* bound_coefficients;  ///< regret bound i = sum_j coefficient[i, j] H_j
};

/// Each has one column per action.
struct RegretStateLayout {
  int regret = kAbsent;
  int strategy_sum = kAbsent;     ///< the sum or integral of the probability
  int realized_regret = kAbsent;  ///< against the sampled actions
  int draw_counts = kAbsent;
};

struct RegretInitialColumns {
  int given_regret = kAbsent, given_average = kAbsent;
  int given_realized = kAbsent, given_frequencies = kAbsent;
  int regret_bound = kAbsent;
};

struct RegretOutputColumns {
  int action_regret = kAbsent, regret = kAbsent, correlated_gap = kAbsent;
  int average = kAbsent;
  int average_gap = kAbsent;  ///< the Nash gap of `average`
  int realized_action_regret = kAbsent, realized_regret = kAbsent, frequencies = kAbsent;
};

}  // namespace ludyn::math
