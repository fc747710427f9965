// A 95% confidence interval must contain the true value for at least 95% of the seeds.

#include <cmath>
#include <numbers>

#include "ludyn/recurrence.hpp"
#include "ludyn/simulate.hpp"
#include "ludyn/volume.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

template <class Estimator>
void expect_coverage(double true_value, std::int64_t trajectory_count,
                     const Estimator& estimate_interval) {
  const int seed_count = is_small_run() ? 20 : 400;
  int covered_count = 0;
  for (int seed = 0; seed < seed_count; ++seed) {
    const Estimate interval = estimate_interval(Batch{.trajectories = trajectory_count,
                                                      .seed = static_cast<std::uint64_t>(seed),
                                                      .backend = BackendChoice::cpu,
                                                      .threads = 1});
    covered_count += interval.low <= true_value && true_value <= interval.high ? 1 : 0;
  }
  EXPECT_GE(covered_count, 0.95 * seed_count - 3 * std::sqrt(0.95 * 0.05 * seed_count));
  EXPECT_LT(covered_count, std::max(seed_count, 100))
      << "the interval is too wide to be informative";
}

// The first action is dominant, so a trajectory from x travels a distance of sqrt(2) (1 - x).
TEST(Coverage, OfProportions) {
  expect_coverage(2 * 0.2 / std::numbers::sqrt2, 300, [](const Batch& batch) {
    return recurrence(Game({2}, {1, 0}),
                      {.learning = make_ftrl(40, 1), .batch = batch, .radii = {0.2}})
        .by_radius[0]
        .never_left;
  });
}

// After one step of log 2, x is 2u / (1 + u) for uniform u.
TEST(Coverage, OfMeans) {
  expect_coverage(2 - 2 * std::numbers::ln2, 20, [](const Batch& batch) {
    return simulate(Game({2}, {1, 0}),
                    {.learning = make_ftrl(1, std::numbers::ln2), .batch = batch})
        .final[0]
        .mean;
  });
}

TEST(Coverage, OfBothVolumeEstimators) {
  for (const VolumeMethod method : {VolumeMethod::jacobian, VolumeMethod::membership}) {
    expect_coverage(1.8758, 1500, [&](const Batch& batch) {
      const VolumeOptions options{.learning = make_flow(1),
                                  .batch = batch,
                                  .center = Profile{{0.02, 0.28, 0.7}},
                                  .radius = 0.8,
                                  .method = method,
                                  .record = {1}};
      return volume(Game({3}, {1, 0, -1}), options).series.back().ratio.value();
    });
  }
}

}  // namespace
}  // namespace ludyn::test
