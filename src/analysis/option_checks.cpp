#include "analysis/option_checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/payoff_tables.hpp"
#include "ludyn/error.hpp"
#include "support/require.hpp"

namespace ludyn::detail {

Shape get_expected_shape(const Profile& profile, const Shape* shape) {
  return shape != nullptr ? *shape : get_profile_shape(profile);
}

void check_measure(const Profile& measure, const Shape& shape) {
  check_profile(measure, shape, "the measure");
  const double minimum = std::ranges::min(flatten(measure));
  require(minimum > 0, "the measure has a weight of {}; every weight must be positive", minimum);
}

void check_joint_distribution(std::span<const double> joint, std::size_t profile_count) {
  // Allows for probabilities that were saved in f32.
  constexpr double kJointSumTolerance = 1e-5;
  require(joint.size() == profile_count,
          "the joint distribution has {} entries, but the game has {} profiles", joint.size(),
          profile_count);
  const double sum = compute_sum(joint);
  const double minimum = joint.empty() ? 0 : std::ranges::min(joint);
  require(
      minimum >= 0 && std::abs(sum - 1) <= kJointSumTolerance,
      "the joint distribution has sum {:.9g} and minimum {}, but its entries must be nonnegative "
      "and sum to 1",
      sum, minimum);
}

void check_analyze_options(const AnalyzeOptions& options, const Shape* shape) {
  if (options.measure) check_measure(*options.measure, get_expected_shape(*options.measure, shape));
  if (options.at)
    validate_strategies(*options.at, get_expected_shape(*options.at, shape), "the point");
  if (options.search_equilibria && shape != nullptr) check_equilibrium_search(*shape);
  if (!options.joint) return;
  const Array& joint = *options.joint;
  // A transposed table has the right number of entries, and would give a wrong gap.
  if (shape != nullptr && joint.shape.size() != 1 &&
      !std::ranges::equal(joint.shape, *shape,
                          [](auto a, auto b) { return std::cmp_equal(a, b); })) {
    throw InputError(fmt::format(
        "the joint distribution has shape {} but the game is {}; give one axis per player",
        fmt::join(joint.shape, "x"), format_shape(*shape)));
  }
  check_joint_distribution(joint.values,
                           shape != nullptr ? count_profiles(*shape) : joint.values.size());
}

}  // namespace ludyn::detail
