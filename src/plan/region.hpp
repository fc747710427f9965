// A region is a product of geodesic balls on the spheres of sqrt(x), restricted to the orthant.
#pragma once

#include <cstdint>

#include "ludyn/math/kernel/params.hpp"

namespace ludyn::engine {

class KernelConfig;
class Progress;

/// The `center` pointer is left null.
math::RegionParams make_region_params(double radius);

/// Returns the volume of the proposal distribution of `draw_on_cap`, relative to the simplex's.
double compute_cap_proposal_fraction(int action_count, const math::RegionParams& region);

/// Throws InputError if the acceptance rate of rejection sampling is too low for some ball.
void check_region_can_be_sampled(const KernelConfig& config);

/// The logarithm of a region's fraction of the Shahshahani volume, and its standard error.
struct RegionFraction {
  double log_fraction = 0;
  double error = 0;
};

/// Exact for interior balls and for two actions; otherwise a Monte Carlo estimate.
RegionFraction estimate_region_fraction(const KernelConfig& config, std::int64_t attempts,
                                        int thread_count, Progress& progress);

}  // namespace ludyn::engine
