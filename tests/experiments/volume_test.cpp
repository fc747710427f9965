#include "ludyn/volume.hpp"

#include <cmath>
#include <numbers>

#include "experiments/volume/estimates.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

using testing::HasSubstr;

LUDYN_SUITE_ON_EACH_TARGET(Volume);

void expect_ratio(const std::optional<VolumeEstimate>& method, double expected,
                  double extra_tolerance = 0) {
  ASSERT_TRUE(method->ratio) << method->doubt;
  EXPECT_NEAR(method->ratio->estimate, expected,
              method->ratio->high - method->ratio->low + extra_tolerance);
}

TEST_P(Volume, UniformHarmonicGamePreservesVolume) {
  const auto result = volume(load_game("harmonic:2x3x2"),
                             {.learning = make_flow(5), .batch = make_batch(200), .radius = 0.3});
  EXPECT_EQ(result.verdict, Verdict::preserved);
  EXPECT_LT(result.preserved_within.value_or(1), select_tolerance(1e-6, 1e-4));
  EXPECT_EQ(result.series.size(), 4U);
  for (const VolumePoint& point : result.series) expect_ratio(point.jacobian, 1);
  EXPECT_THAT(result.series.back().membership->doubt, HasSubstr("-n"));
}

TEST_P(Volume, RunShorterThanAMacroStepIncludesItsIntegrationError) {
  for (const double time : {0.2, 0.3, 0.5}) {
    const auto result =
        volume(load_game("matching-pennies"), {.learning = make_flow(time),
                                               .batch = make_batch(select_batch_size(20'000, 300)),
                                               .center = Profile{{0.7, 0.3}, {0.4, 0.6}},
                                               .radius = 0.3,
                                               .method = VolumeMethod::jacobian});
    EXPECT_EQ(result.verdict, Verdict::preserved) << time;
    for (const VolumePoint& point : result.series) expect_ratio(point.jacobian, 1);
  }
}

TEST_P(Volume, HeavyTailedWeightsGiveNoVerdict) {
  const Profile center{{0.98, 0.02}, {0.98, 0.02}};
  const auto result = volume(load_game("prisoners-dilemma.nfg"),
                             {.learning = make_flow(20),
                              .batch = make_batch(select_batch_size(20'000, 500)),
                              .center = center,
                              .radius = 0.4,
                              .record = {20}});
  EXPECT_FALSE(result.series.back().jacobian->ratio);
  expect_ratio(result.series.back().membership, 21.108, 1e-3);
  EXPECT_EQ(result.verdict, Verdict::growing);
}

TEST_P(Volume, BallIsClippedToTheSimplex) {
  const auto result =
      volume(Game({3}, {1, 0, -1}), {.learning = make_flow(1),
                                     .batch = make_batch(select_batch_size(1'000'000, 4000)),
                                     .center = Profile{{0.02, 0.28, 0.7}},
                                     .radius = 0.8,
                                     .record = {1}});
  expect_ratio(result.series.back().jacobian, 1.8758, 2e-4);
  expect_ratio(result.series.back().membership, 1.8758, 2e-4);
}

// The region x = sin^2(s / 2), |s - pi/2| <= 0.6, moves at velocity 1/2 and is absorbed at x = 1.
TEST_P(Volume, ProjectionCollapsesVolumeAtTheBoundary) {
  const auto result =
      volume(Game({2}, {1, 0}), {.learning = make_flow(1.2, 2),
                                 .batch = make_batch(select_batch_size(50'000, 1000)),
                                 .radius = 0.6,
                                 .record = {1.2}});
  const double lower = (1 - std::sin(0.6)) / 2 + 0.6;
  expect_ratio(result.series.back().membership,
               (std::numbers::pi - 2 * std::asin(std::sqrt(lower))) / 1.2);
  EXPECT_FALSE(result.series.back().jacobian);
}

// Only interior points of the region count, although many scores map to each boundary point.
TEST_P(Volume, ProjectionMovesARegionOffTheBoundary) {
  const auto result =
      volume(Game({2}, {1, 0}), {.learning = make_flow(1, 2),
                                 .batch = make_batch(select_batch_size(50'000, 2000)),
                                 .center = Profile{{0, 1}},
                                 .radius = 1,
                                 .record = {1}});
  const double upper = std::pow(std::sin(0.5), 2) + 0.5;
  expect_ratio(result.series.back().membership,
               2 * std::asin(std::sqrt(upper)) - std::numbers::pi / 2);
}

TEST_P(Volume, ZeroFieldPreservesEveryBall) {
  const Game zero_game({4, 1}, std::vector<double>(8));
  for (const double radius : {0.9, 1.3, 1.9, 4.0}) {
    const auto result = volume(zero_game, {.learning = make_flow(0.01),
                                           .batch = make_batch(select_batch_size(100'000, 3000)),
                                           .radius = radius,
                                           .record = {0.01}});
    expect_ratio(result.series.back().membership, 1);
  }
}

// With one player the weights have a 1/w tail, so a sample always underestimates their mean.
TEST(VolumeChecks, LargeHeavyTailedSampleIsRejected) {
  math::Summary weights{.count = 1e12, .max = 0, .power1 = 28, .power2 = 1.6, .power4 = 1.1};
  EXPECT_GT(experiment::estimate_by_jacobian(weights, 1e12, 0).sample, 100);
  EXPECT_FALSE(experiment::estimate_by_jacobian(weights, 1e12, 0).ratio);
}

Verdict compute_verdict(const std::vector<std::pair<Estimate, Estimate>>& series) {
  VolumeResult result;
  for (const auto& [a, b] : series)
    result.series.push_back({1, VolumeEstimate{a, "", 0}, VolumeEstimate{b, "", 0}, {}});
  experiment::set_verdict(result);
  return result.verdict;
}

TEST(VolumeChecks, VerdictRequiresConsistentNarrowIntervals) {
  const Estimate one{1, 0.999, 1.001};
  const Estimate half{0.5, 0.49, 0.51};
  const Estimate wide{1, 0.8, 1.2};
  const Estimate near_one{1.0015, 1.0005, 1.0025};
  EXPECT_EQ(compute_verdict({{one, wide}}), Verdict::preserved);
  EXPECT_EQ(compute_verdict({{half, half}}), Verdict::shrinking);
  EXPECT_EQ(compute_verdict({{near_one, wide}}), Verdict::preserved);
  EXPECT_EQ(compute_verdict({{one, half}}), Verdict::undecided);
  EXPECT_EQ(compute_verdict({{wide, wide}}), Verdict::undecided);
  EXPECT_EQ(compute_verdict({{half, half}, {one, one}}), Verdict::undecided);
}

}  // namespace
}  // namespace ludyn::test
