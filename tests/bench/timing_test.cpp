// The devices are analytic cost models, so no test depends on a clock.

#include <gmock/gmock.h>

#include <algorithm>

#include "bench/timing.hpp"

namespace ludyn::test {
namespace {

using benchmark::calibrate_batch_size;
using testing::AllOf;
using testing::FieldsAre;
using testing::Ge;
using testing::Le;

constexpr std::int64_t kNoLimit = std::int64_t{1} << 40;

/// Models a device that runs `width` items concurrently, each in `latency` seconds.
auto make_cost_model(double width, double latency) {
  return
      [=](std::int64_t size) { return latency * std::max(1.0, static_cast<double>(size) / width); };
}

TEST(Calibration, FindsTheSizeForTheTargetDuration) {
  EXPECT_THAT(calibrate_batch_size(make_cost_model(1, 1e-6), 32, kNoLimit, 0.1),
              AllOf(Ge(50'000), Le(100'000)));
  EXPECT_THAT(calibrate_batch_size(make_cost_model(3e5, 1e-3), 32, kNoLimit, 0.1),
              AllOf(Ge(1.5e7), Le(3e7)));
}

TEST(Calibration, SaturatesADeviceWhoseLatencyExceedsTheTarget) {
  EXPECT_THAT(calibrate_batch_size(make_cost_model(3e5, 0.2), 32, kNoLimit, 0.1),
              AllOf(Ge(3e5), Le(8 * 3e5)));
}

TEST(Calibration, RespectsTheSizeLimits) {
  EXPECT_EQ(calibrate_batch_size(make_cost_model(1, 1e-9), 32, 1000, 0.1), 1000);
  EXPECT_EQ(calibrate_batch_size(make_cost_model(3e5, 10), 32, kNoLimit, 0.1), 32);
}

TEST(TimeBudget, RepeatsThreeTimesEvenIfExhausted) {
  EXPECT_THAT(benchmark::TimeBudget(-1).repeat([] { return 5.0; }), testing::ElementsAre(5, 5, 5));
}

TEST(Spread, IsTheMedianAndTheInterdecileRange) {
  EXPECT_THAT(benchmark::compute_spread({7, 1, 2}), FieldsAre(2, 1, 7));
  EXPECT_THAT(benchmark::compute_spread({100, 2, 3, 4, 5, 6, 7, 8, 9, -100}), FieldsAre(5.5, 2, 9));
}

}  // namespace
}  // namespace ludyn::test
