#include "ludyn/rates.hpp"

#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Rates);

const Game kOnePlayerGame({2}, {1, 0});

// The gap is 1 / (1 + e^t), and the average's is (log 2 - log(1 + e^-t)) / t.
TEST_P(Rates, EntropyGapDecaysGeometrically) {
  const auto result =
      rates(kOnePlayerGame,
            {.learning = make_flow(1000), .start = barycenter({2}), .batch = make_batch()});
  ASSERT_EQ(result.times.size(), 31U);
  EXPECT_NEAR(result.times[10], 10, 1e-12);
  EXPECT_NEAR(result.last.quantiles[10][2] / logistic(-10), 1, 1e-4);
  EXPECT_NEAR(get_values(result, "average_gap")[30], std::log(2) / 1000, 1e-8);
  EXPECT_EQ(result.last.law, RateLaw::geometric);
  EXPECT_NEAR(result.last.geometric->rate, 1, 0.03);
  EXPECT_LT(result.last.to, 30);
  EXPECT_EQ(result.average.law, RateLaw::polynomial);
  EXPECT_NEAR(result.average.polynomial->rate, 1, 1e-3);
  EXPECT_LT(result.average.geometric->r_squared, 0.95);
}

TEST_P(Rates, LogBarrierGapDecaysAsOneOverT) {
  const auto result =
      rates(kOnePlayerGame, {.learning = make_ftrl(2000, 5, 0), .batch = make_batch(8)});
  EXPECT_EQ(result.last.law, RateLaw::polynomial);
  EXPECT_NEAR(result.last.polynomial->rate, 1, 0.01);
  EXPECT_GT(result.last.polynomial->r_squared, 0.999);
}

TEST_P(Rates, MirrorProxConvergesAtItsLinearRateAndFtrlDoesNot) {
  const Game game = load_game("matching-pennies");
  const auto mirror_prox = rates(game, {.learning = make_ftrl_plus(1000, 0.3, 1),
                                        .batch = make_batch(select_batch_size(2000, 30))});
  EXPECT_EQ(mirror_prox.last.law, RateLaw::geometric);
  EXPECT_NEAR(mirror_prox.last.geometric->rate / (-std::log(1 - 0.09 + 0.0081) / 2), 1, 0.06);
  EXPECT_THAT(rates(game, {.learning = make_ftrl(1000, 0.3), .batch = make_batch(30)}).last.law,
              testing::AnyOf(RateLaw::neither, RateLaw::plateau));
}

TEST_P(Rates, ZeroGapHasNoFit) {
  const auto result =
      rates(kOnePlayerGame,
            {.learning = make_ftrl(100, 1, 2), .start = barycenter({2}), .batch = make_batch()});
  EXPECT_FALSE(result.last.geometric);
  EXPECT_EQ(result.last.law, RateLaw::neither);
}

}  // namespace
}  // namespace ludyn::test
