// The parameters, state columns and outputs of SectionObserver.
#pragma once

#include "ludyn/math/core/storage.hpp"

namespace ludyn::math {

/// The hyperplane <normal, x> = level.
struct SectionParams {
  const double* normal;  ///< in pivot-last order, with a maximum magnitude of 1
  double level;
  int max_crossings;
};

struct SectionStateLayout {
  int is_below = kAbsent;   ///< 1 if the next upward crossing counts
  int crossings = kAbsent;  ///< the count, then each crossing's time and strategies
};

struct SectionOutputColumns {
  int crossings = kAbsent, crossing_times = kAbsent, crossing_points = kAbsent;
};

}  // namespace ludyn::math
