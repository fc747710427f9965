// Validation of AnalyzeOptions. It needs no payoffs, so it can run before the game is loaded.
#pragma once

#include <span>

#include "ludyn/analysis.hpp"

namespace ludyn::detail {

/// `shape` is null while it is unknown, and the checks that need it are then skipped.
void check_analyze_options(const AnalyzeOptions& options, const Shape* shape);

/// Returns `*shape`, or the shape of `profile` if `shape` is null.
Shape get_expected_shape(const Profile& profile, const Shape* shape);

void check_measure(const Profile& measure, const Shape& shape);
void check_joint_distribution(std::span<const double> joint, std::size_t profile_count);

}  // namespace ludyn::detail
