// Volume by the tangent map: the discrete rules, and the discounted flow.

#include <numbers>

#include "ludyn/volume.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

class MapVolume : public OnEachTarget {
 protected:
  static VolumeResult compute_volume(const Learning& learning, const Profile& center, double radius,
                                     std::int64_t row_count = 300) {
    return volume(
        load_game("matching-pennies"),
        {.learning = learning, .batch = make_batch(row_count), .center = center, .radius = radius});
  }
  static Estimate get_final_ratio(const VolumeFinding& volume_result) {
    return volume_result.series.back().ratio.value();
  }

  const Profile barycenter_profile = barycenter({2, 2});
};
INSTANTIATE_TEST_SUITE_P(On, MapVolume, list_targets(), testing::PrintToStringParamName());

TEST_P(MapVolume, OneStepAtTheCenter) {
  EXPECT_NEAR(
      get_final_ratio(*compute_volume(make_ftrl(1, 0.3), barycenter_profile, 1e-4).score).estimate,
      1 + 0.09, 1e-6);
  EXPECT_NEAR(
      get_final_ratio(*compute_volume(make_ftrl_plus(1, 0.3, 1), barycenter_profile, 1e-4).score)
          .estimate,
      1 - 0.09 + 0.0081, 1e-6);
  // Optimistic FTRL begins with mirror-prox's step.
  EXPECT_NEAR(
      get_final_ratio(*compute_volume(make_ftrl_plus(1, 0.2, 0), barycenter_profile, 1e-4).score)
          .estimate,
      1 - 0.04 + 0.0016, 1e-6);
}

// The expected values come from quadrature of finite differences, rounded to four decimals.
TEST_P(MapVolume, ScoreAndStrategyVolumesCanMoveInOppositeDirections) {
  const Profile corner{{0.95, 0.05}, {0.95, 0.05}};
  const auto outward =
      compute_volume(make_ftrl(200, 0.1), corner, 0.1, select_batch_size(400'000, 300));
  EXPECT_NEAR(get_final_ratio(outward).estimate, 0.5892,
              5e-5 + get_final_ratio(outward).high - get_final_ratio(outward).low);
  EXPECT_EQ(outward.verdict, Verdict::shrinking);
  EXPECT_EQ(outward.score->verdict, Verdict::growing);
  const auto inward =
      compute_volume(make_ftrl_plus(200, 0.1, 1), corner, 0.1, select_batch_size(400'000, 300));
  EXPECT_NEAR(get_final_ratio(inward).estimate, 1.6270,
              5e-5 + get_final_ratio(inward).high - get_final_ratio(inward).low);
  EXPECT_EQ(inward.verdict, Verdict::growing);
  EXPECT_EQ(inward.score->verdict, Verdict::shrinking);
}

// One FTRL step has determinant 1 + eta^2 (1 - tanh^2(z / 2)) (1 - tanh^2(w / 2)), and the region
// is a square in z and w.
TEST_P(MapVolume, ScoreVolumeUsesTheMeasureOnScores) {
  const double edge = std::pow(std::sin(std::numbers::pi / 4 + 0.6), 2);
  const double z = std::log(edge / (1 - edge));
  const double mean = 2 * std::tanh(z / 2) / z;
  const Estimate actual = get_final_ratio(
      *compute_volume(make_ftrl(1, 0.5), barycenter_profile, 1.2, select_batch_size(200'000, 2000))
           .score);
  EXPECT_TRUE(interval_contains(actual, 1 + 0.25 * mean * mean));
  EXPECT_LT(actual.high - actual.low, 0.01);
}

TEST_P(MapVolume, AlternatingPreservesScoreVolume) {
  Learning learning = make_ftrl(40, 0.4);
  learning.alternating = true;
  const auto result = compute_volume(learning, kOffCenter, 0.2);
  EXPECT_EQ(result.score->verdict, Verdict::preserved);
  EXPECT_NEAR(get_final_ratio(*result.score).estimate, 1, select_tolerance(1e-12, 1e-5));
}

TEST_P(MapVolume, DiscountShrinksScoreVolumeExponentially) {
  Learning learning = make_flow(2);
  learning.discount = {0.25};
  EXPECT_NEAR(get_final_ratio(*compute_volume(learning, kOffCenter, 0.2).score).estimate,
              std::exp(-1), select_tolerance(1e-12, 1e-5));
}

TEST_P(MapVolume, RatioIsOneWithASingleProfile) {
  const auto result =
      volume(Game({1, 1}, {0, 0}),
             {.learning = make_ftrl(3, 0.1), .batch = make_batch(200), .radius = 0.3});
  EXPECT_EQ(get_final_ratio(result).estimate, 1);
}

TEST_P(MapVolume, ReportsUndefinedEstimates) {
  const auto clipped = compute_volume(make_ftrl(2, 0.1), {{0.99, 0.01}, {0.5, 0.5}}, 0.5, 2000);
  EXPECT_THAT(clipped.score->series.back().jacobian->doubt, testing::HasSubstr("infinite"));
  EXPECT_TRUE(clipped.series.back().ratio);

  const auto noninjective = compute_volume(make_ftrl(1, 3), barycenter_profile, 0.01);
  EXPECT_EQ(noninjective.score->verdict, Verdict::undecided);
  EXPECT_THAT(noninjective.run.notes, testing::Contains(testing::HasSubstr("upper bounds")));

  // With q = 2, the derivative of the choice map at the center is twice that of entropy.
  const auto projected = compute_volume(make_ftrl(1, 0.1, 2), barycenter_profile, 0.1);
  EXPECT_FALSE(projected.series.back().ratio);
  EXPECT_NEAR(get_final_ratio(*projected.score).estimate, 1.04, 1e-6);
}

}  // namespace
}  // namespace ludyn::test
