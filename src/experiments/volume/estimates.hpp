// The two estimators of vol(image) / vol(region), their checks, and the verdict.
#pragma once

#include "ludyn/math/kernel/summary.hpp"
#include "ludyn/volume.hpp"
#include "plan/region.hpp"

namespace ludyn::experiment {

/// The mean of the weights rho(x_t) / rho(x_0) of `total` starts in the region.
/// `error` is their relative integration error.
VolumeEstimate estimate_by_jacobian(const math::Summary& log_weights, double total, double error);

/// sum a / sum b, from the logs of a, of b and of sqrt(a b).
VolumeEstimate estimate_weighted_ratio(const math::Summary& a, const math::Summary& b,
                                       const math::Summary& geometric_mean, double total,
                                       double error);

/// The fraction of `total` points whose backward orbit hits the region, divided by the region's
/// volume fraction. With few hits, the sample size advice assumes the ratio `prior_ratio`.
VolumeEstimate estimate_by_membership(double hits, double total,
                                      const engine::RegionFraction& region_fraction, double error,
                                      double prior_ratio);

/// Rejects the Jacobian estimate at index `t` if the previous one was rejected. Large weights
/// concentrate on shrinking sets, and a sample that misses them passes the checks again.
void reject_after_failure(std::vector<VolumePoint>& series, std::size_t t);

/// Sets each point's ratio, and the verdict. `outside_fraction` of the space is not in the region.
void set_verdict(VolumeFinding& result, double outside_fraction = 1);

}  // namespace ludyn::experiment
