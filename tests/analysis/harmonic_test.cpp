#include <numeric>

#include "analysis/test_games.hpp"
#include "ludyn/formats.hpp"
#include "support/definitions.hpp"
#include "support/files.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

using enum HarmonicVerdict;

Game round_payoffs(const Game& game, double resolution) {
  return map_payoffs(game, [&](int, double u) { return std::round(u / resolution) * resolution; });
}

Game make_zero_sum_game(const Shape& shape, const std::vector<double>& first) {
  return scale_payoffs(Game(shape, flatten({first, first})), {1, -1});
}

/// Players 1 and 2 play one 2x2 game while players 3 and 4 play another.
Game make_product_game(const Game& first, const Game& second) {
  std::vector<double> payoffs;
  for (int i = 0; i < 4; ++i) {
    for (int a = 0; a < 16; ++a)
      payoffs.push_back(i < 2 ? first.payoffs(i)[a / 4] : second.payoffs(i - 2)[a % 4]);
  }
  return {{2, 2, 2, 2}, payoffs};
}

TEST(HarmonicMeasure, MatchesKnownValuesForCatalogueGames) {
  for (const char* name : {"matching-pennies", "rock-paper-scissors", "sato"}) {
    EXPECT_EQ(find_harmonic_measure(make_named(name)), make_unit_measure(make_named(name).shape()))
        << name;
  }
  EXPECT_THAT(flatten(*find_harmonic_measure(make_named("siege"))),
              is_near({1.0 / 11, 5.0 / 11, 2.0 / 11, 3.0 / 11}, 1e-14));
  EXPECT_THAT(flatten(normalize_measure(*find_harmonic_measure(make_named("dawkins")))),
              is_near({5.0 / 6, 1.0 / 6, 5.0 / 8, 3.0 / 8}, 1e-14));
  for (const char* name : {"shapley", "three-player-pennies", "zero-sum-potential", "hawk-dove"}) {
    EXPECT_EQ(classify_harmonicity(make_named(name)).verdict, no) << name;
  }
}

TEST(HarmonicMeasure, IsFoundOnlyForHarmonicGames) {
  for_each_seed([](GameSampler& sampler) {
    const Shape shape = sampler.sample_strategic_shape();
    const Game game =
        decompose(sampler.sample_game("random", shape), sampler.sample_measure(shape)).harmonic;
    const Harmonicity actual = classify_harmonicity(game);
    ASSERT_EQ(actual.verdict, weighted);
    const std::vector<double> weights = flatten(*actual.measure);
    EXPECT_LT(compute_max_harmonic_residual(game, *actual.measure), 1e-12);
    EXPECT_GT(std::ranges::min(weights), 0);
    EXPECT_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), 1, 1e-14);
    EXPECT_EQ(classify_harmonicity(sampler.sample_game("harmonic", shape)).verdict, uniform);
    EXPECT_FALSE(find_harmonic_measure(sampler.sample_game("potential", shape)));
  });
}

TEST(HarmonicMeasure, IsFoundUnderPerPlayerScalingAndOffset) {
  for_each_seed([](GameSampler& sampler) {
    const Game game = sampler.sample_game("weighted-harmonic", sampler.sample_strategic_shape());
    EXPECT_TRUE(find_harmonic_measure(offset_payoffs(game, 1e9)));
    const std::vector<double> units = {1e-200, 1e200, 1, 1e-9};
    Profile measure = find_harmonic_measure(scale_payoffs(game, units)).value();
    // Converted back to the original units, the measure must be valid for the original game.
    double max_weight = 0;
    for (int i = 0; i < game.players(); ++i) {
      for (double& weight : measure[i]) {
        EXPECT_GT(weight, 0);
        weight = game.actions(i) > 1 ? weight * units[i] : 0;
        max_weight = std::max(max_weight, weight);
      }
    }
    EXPECT_LT(compute_max_harmonic_residual(game, measure), 1e-10 * max_weight);
  });
}

TEST(HarmonicMeasure, MaximizesProductOfWeights) {
  // The last two columns are equal, so the valid measures are (t, t), (t, b, t - b).
  const Game game = make_zero_sum_game({2, 3}, {1, -1, -1, -1, 1, 1});
  EXPECT_THAT(flatten(*find_harmonic_measure(game)),
              is_near({0.25, 0.25, 0.25, 0.125, 0.125}, 1e-12));
  // Each of two independent games gets half of the mass, regardless of its payoff scale.
  const Game pair = make_product_game(make_named("siege"),
                                      scale_payoffs(make_named("matching-pennies"), {1e3, 3e3}));
  EXPECT_THAT(flatten(*find_harmonic_measure(pair)),
              is_near({1.0 / 22, 5.0 / 22, 2.0 / 22, 3.0 / 22,  //
                       3.0 / 16, 3.0 / 16, 1.0 / 16, 1.0 / 16},
                      1e-10));
}

TEST(HarmonicMeasure, AssignsMeanWeightToIndifferentPlayer) {
  const Game game = make_product_game(make_named("siege"), Game({2, 2}, {1, 2, 1, 2, 3, 3, 4, 4}));
  EXPECT_THAT(flatten(*find_harmonic_measure(game)),
              is_near({1.0 / 22, 5.0 / 22, 2.0 / 22, 3.0 / 22, 0.125, 0.125, 0.125, 0.125}, 1e-14));
  EXPECT_EQ(classify_harmonicity(Game({2}, {3, 3})).verdict, uniform);
  EXPECT_EQ(classify_harmonicity(Game({2}, {3, 4})).verdict, no);
}

TEST(HarmonicMeasure, AccountsForPlayersWithSmallGains) {
  for (const double unit : {1e12, 1e100}) {
    const Game scaled = scale_payoffs(make_named("matching-pennies"), {unit, unit});
    EXPECT_EQ(classify_harmonicity(make_product_game(make_named("coordination"), scaled)).measure,
              std::nullopt);
    EXPECT_EQ(
        classify_harmonicity(make_product_game(make_named("matching-pennies"), scaled)).verdict,
        uniform);
  }
  const Game scaled = scale_payoffs(make_named("matching-pennies"), {1e12, 1e12});
  EXPECT_EQ(classify_harmonicity(make_product_game(make_named("siege"), scaled)).verdict, weighted);
}

TEST(HarmonicMeasure, AllowsSmallWeightButNotZero) {
  const Profile small = find_harmonic_measure(make_zero_sum_game({2, 2}, {1, 0, 0, 1e-7})).value();
  EXPECT_NEAR(small[0][0] / small[0][1], 1e-7, 1e-15);
  const Harmonicity actual = classify_harmonicity(make_zero_sum_game({2, 2}, {1, 0, 0, 0}));
  EXPECT_EQ(actual.verdict, zero_weight);
  EXPECT_LT(actual.miss.high, 1e-10);
  EXPECT_FALSE(actual.measure);
}

TEST(HarmonicMeasure, IsFoundInLargeGames) {
  for (const std::string shape : {"150x150", "90x200", "2x3000", "2x2x2x2x2x2x2x2x2x2"}) {
    const Game game = make_named("weighted-harmonic:" + shape);
    const Profile center = normalize_measure(find_harmonic_measure(game).value());
    for (const std::vector<double>& v : compute_payoff_vectors(game, center)) {
      EXPECT_LT(std::ranges::max(v) - std::ranges::min(v), 1e-10) << shape;
    }
    EXPECT_TRUE(find_harmonic_measure(offset_payoffs(game, 1e6))) << shape;
  }
}

TEST(HarmonicResidual, IsOneThirdForShapleyAtAnyScale) {
  for (const Game& game :
       {make_named("shapley"), scale_payoffs(make_named("shapley"), {1e-200, 1e200})}) {
    const HarmonicResidual residual = classify_harmonicity(game).miss;
    EXPECT_NEAR(residual.low, 1.0 / 3, 1e-10);
    EXPECT_NEAR(residual.high, 1.0 / 3, 1e-10);
    EXPECT_TRUE(residual.is_exact());
  }
}

TEST(HarmonicResidual, GameRoundedToFourDecimalsIsNearlyHarmonic) {
  const Game exact = read_game(get_data_path("weighted-harmonic-2x3x4.nfg"));
  const Harmonicity actual = classify_harmonicity(round_payoffs(exact, 1e-4));
  ASSERT_EQ(actual.verdict, nearly);
  EXPECT_FALSE(actual.measure);
  EXPECT_TRUE(actual.miss.is_exact());
  EXPECT_NEAR(actual.miss.high, 1.8098245e-05, 1e-10);  // By scipy.optimize.linprog.
  EXPECT_LT(compute_max_harmonic_residual(exact, *actual.near_measure), 2e-4);
}

TEST(HarmonicResidual, NearMeasureIsInteriorWhenNotUnique) {
  for (int seed = 0; seed < 10; ++seed) {
    const Harmonicity actual =
        classify_harmonicity(round_payoffs(make_named("harmonic:2x5", seed), 1e-4));
    EXPECT_GT(std::ranges::min(flatten(actual.near_measure.value())), 0.01);
  }
}

TEST(HarmonicResidual, BoundsAgreeAfterSeveralRoundsOfConstraintGeneration) {
  for (const char* name : {"zero-sum:25x25", "zero-sum:5x60", "zero-sum:40x40"})
    EXPECT_TRUE(classify_harmonicity(make_named(name)).miss.is_exact()) << name;
}

TEST(HarmonicResidual, IsBoundedInLargeGames) {
  // Duplicating actions does not change the residual.
  const Game shapley = make_named("shapley");
  std::vector<double> payoffs;
  for (int i = 0; i < 2; ++i) {
    for (int row = 0; row < 200; ++row) {
      for (int column = 0; column < 100; ++column)
        payoffs.push_back(shapley.payoffs(i)[std::min(row, 2) * 3 + column % 3]);
    }
  }
  const Harmonicity actual = classify_harmonicity(Game({200, 100}, payoffs));
  EXPECT_EQ(actual.verdict, no);
  EXPECT_THAT(actual.miss.low, testing::AllOf(testing::Gt(0.01), testing::Le(1.0 / 3)));
  EXPECT_THAT(actual.miss.high, testing::AllOf(testing::Ge(1.0 / 3), testing::Lt(0.7)));
  EXPECT_FALSE(actual.miss.is_exact());
  EXPECT_EQ(
      classify_harmonicity(round_payoffs(make_named("weighted-harmonic:130x130"), 1e-4)).verdict,
      nearly);
}

}  // namespace
}  // namespace ludyn::test
