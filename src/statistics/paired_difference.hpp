// The mean difference between two measurements of the same independent units.
#pragma once

#include <span>

#include "ludyn/result.hpp"

namespace ludyn {

/// Estimates the mean of values[k] - baseline[k], which lies in [-limit, limit]. The interval has
/// positive width even if all differences are equal.
Estimate estimate_paired_difference(std::span<const double> values,
                                    std::span<const double> baseline, double limit);

}  // namespace ludyn
