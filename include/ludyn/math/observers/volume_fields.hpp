// The parameters, state columns and outputs of the measurement of a region's volume.
#pragma once

#include "ludyn/math/core/storage.hpp"

namespace ludyn::math {

/// One geodesic ball per player, on the unit sphere of sqrt(x).
struct RegionParams {
  const double* center;  ///< sqrt(x), in game order
  double sine, cosine;   ///< of the ball's angle, which is half its radius
  double chord;          ///< 2 sin(angle / 2)
};

struct VolumeStateLayout {
  int log_density = kAbsent;  ///< at the start; see DualPoint::compute_log_density
};

struct VolumeOutputColumns {
  int log_weight = kAbsent;  ///< the log of the growth factor of Shahshahani volume
  int hit = kAbsent;         ///< 1 if the strategies are in the region
  /// Three logs of score volume per initial Shahshahani volume: current, initial, and their mean.
  int score_weights = kAbsent;
};

}  // namespace ludyn::math
