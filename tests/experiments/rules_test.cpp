// Compares the discrete rules with analytic values.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ludyn/analysis.hpp"
#include "ludyn/simulate.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Rules);

TEST_P(Rules, LargePayoffsDoNotOverflowTheExponential) {
  const Game game({2, 2}, {1001, 1001, 1000, 1000, 0, 0, 0, 0});
  const auto result = simulate(
      game, {.learning = make_ftrl(1, 1), .start = barycenter({2, 2}), .batch = make_batch()});
  EXPECT_NEAR(get_values(result, "final")[0], 0.7310585786, select_tolerance(1e-10, 1e-7));
}

TEST_P(Rules, LargeStepsSelectTheBestResponse) {
  const auto result =
      simulate(load_game("prisoners-dilemma.nfg"),
               {.learning = make_ftrl_plus(5, 1e4, 1), .start = kOffCenter, .batch = make_batch()});
  EXPECT_THAT(get_values(result, "final"), is_near({0, 1, 0, 1}, 1e-15));
}

TEST_P(Rules, EachPlayerContractsItsOwnAxis) {
  std::vector<double> payoffs;
  for (int k = 0; k < 72; ++k) {
    const int i = k / 24, a = k / 12 % 2, b = k / 4 % 3, c = k % 4;
    payoffs.push_back(1000 * (i + 1) + 100 * (a + 1) + 10 * (b + 1) + c + 1);
  }
  const Game game({2, 3, 4}, payoffs);
  EXPECT_THAT(compute_payoff_vectors(game, barycenter(game.shape()))[1],
              is_near({2162.5, 2172.5, 2182.5}, 1e-9));
  const auto result = simulate(
      game,
      {.learning = make_ftrl(1, 0.01), .start = barycenter(game.shape()), .batch = make_batch()});
  EXPECT_THAT(get_values(result, "action_regret"),
              is_near({-50, 50, -10, 0, 10, -1.5, -0.5, 0.5, 1.5}, select_tolerance(1e-12, 1e-4)));
}

TEST_P(Rules, TsallisTendsToEntropy) {
  const Game game({3}, {0, std::log(2), std::log(3)});
  for (const double q : {1 - 1e-6, 1.0, 1 + 1e-6}) {
    const auto result = simulate(
        game, {.learning = make_ftrl(2, 0.5, q), .start = barycenter({3}), .batch = make_batch()});
    EXPECT_THAT(get_values(result, "final"), is_near({1.0 / 6, 1.0 / 3, 1.0 / 2}, 1e-5));
  }
}

TEST_P(Rules, DecayingStepsMatchThePartialSums) {
  Learning learning = make_ftrl(1000, 0.02);
  learning.decay = 0.5;
  double score = 0;
  double regret = 0;
  double average = 0;
  for (int t = 1; t <= 1000; ++t) {
    regret += 1 - logistic(score);
    average += logistic(score) / 1000;
    score += 0.02 / std::sqrt(t);
  }
  const auto result = simulate(
      Game({2}, {1, 0}), {.learning = learning, .start = barycenter({2}), .batch = make_batch()});
  EXPECT_NEAR(get_values(result, "final")[0], logistic(score), select_tolerance(1e-13, 1e-6));
  EXPECT_NEAR(get_values(result, "average")[0], average, select_tolerance(1e-13, 1e-6));
  EXPECT_NEAR(get_values(result, "regret")[0], regret, select_tolerance(1e-10, 1e-3));
  EXPECT_NEAR(get_values(result, "nash_gap")[0], 1 - logistic(score),
              select_tolerance(1e-13, 1e-6));
}

TEST_P(Rules, TinyIncrementsAreNotLostToRounding) {
  const std::int64_t step_count = select_horizon(4'000'000, 20'000);
  const auto result = simulate(
      Game({2}, {1, 0}), {.learning = make_ftrl(step_count, 0.5 / static_cast<double>(step_count)),
                          .start = Profile{{0.9, 0.1}},
                          .batch = make_batch()});
  EXPECT_NEAR(get_values(result, "final")[0], logistic(std::log(9) + 0.5),
              select_tolerance(1e-10, 1e-7));
}

// Matching pennies with an offset of 1e9, and a third action for player 1 that loses `loss`.
TEST_P(Rules, DominatedActionDoesNotReducePrecision) {
  for (const double loss : {3.0, 1e6}) {
    std::vector<double> payoffs{1, -1, -1, 1, -loss, -loss, -1, 1, 1, -1, 0, 0};
    for (double& u : payoffs) u += 1e9;
    const std::int64_t step_count = select_horizon(2'000'000, 10'000);
    const auto result =
        simulate(Game({3, 2}, payoffs), {.learning = make_ftrl_plus(step_count, 0.1, 1),
                                         .start = Profile{{0.5, 0.2, 0.3}, {0.6, 0.4}},
                                         .batch = make_batch()});
    EXPECT_THAT(get_values(result, "final"),
                is_near({0.5, 0.5, 0, 0.5, 0.5}, select_tolerance(1e-12, 1e-6)));
    EXPECT_THAT(get_values(result, "regret"), testing::Each(testing::Lt(10 + loss)));
  }
}

TEST_P(Rules, ActionRecoversAfterItsProbabilityUnderflows) {
  const Game game({2}, {1, 0});
  const Continuation underflowed{
      {{"scores", {{1, 2}, {-2000, 0}}}}, 0, 0, {.regularizer = {{1}}}, ""};
  const auto result = simulate(
      game, {.learning = make_ftrl(16'000, 0.125), .start = underflowed, .batch = make_batch()});
  EXPECT_THAT(get_values(result, "start"), is_near({0, 1}, 0));
  EXPECT_THAT(get_values(result, "final"), is_near({0.5, 0.5}, 1e-12));
}

TEST_P(Rules, OverflowFailsTheRunAndNamesTheOption) {
  const auto run = [] {
    simulate(load_game("pennies-times-1000.nfg"),
             {.learning = make_ftrl(10, 1e307), .start = kOffCenter, .batch = make_batch()});
  };
  EXPECT_THAT(run, testing::ThrowsMessage<RunError>(testing::AllOf(testing::HasSubstr("non-finite"),
                                                                   testing::HasSubstr("--eta"))));
}

TEST_P(Rules, RegretBoundDependsOnTheStart) {
  const Game pennies = load_game("matching-pennies");
  const Learning learning{.dynamics = Dynamics::ftrl_plus, .steps = 6000, .theorem_eta = true};
  const Array starts{{2, 4}, {0.5, 0.5, 0.5, 0.5, 0.001, 0.999, 0.001, 0.999}};
  const auto result = simulate(
      pennies, {.learning = learning, .start = starts, .batch = make_batch(), .record_every = 10});
  EXPECT_THAT(result.run.learning.eta, testing::ElementsAre(0.125, 0.125));
  const double center_bound = 16 * std::numbers::ln2;
  const double corner_bound = 16 * std::log(1000);
  EXPECT_THAT(get_values(result, "regret_bound"),
              is_near({center_bound, center_bound, corner_bound, corner_bound}, 1e-9));
  const double max_regret = std::ranges::max(result.arrays.at("regret_path").row(1));
  EXPECT_GT(max_regret, center_bound);
  EXPECT_LT(max_regret, corner_bound);
}

TEST_P(Rules, RegretBoundHoldsForEveryBoundedRegularizer) {
  const Game game = load_game("weighted-harmonic-2x3x4.nfg");
  const Learning learning{.dynamics = Dynamics::ftrl_plus,
                          .regularizer = {{0.5}, {1}, {2}},
                          .steps = 300,
                          .theorem_eta = true};
  const auto result = simulate(game, {.learning = learning, .batch = make_batch(8)});
  const auto guarantee = std::get<Guarantee>(compute_ftrl_plus_guarantee(game, {0.5, 1, 2}));
  for (std::size_t k = 0; k < 8; ++k) {
    const Profile start = split_by_player(result.arrays.at("start").row(k), game.shape());
    const auto bound =
        std::get<std::vector<double>>(compute_regret_bound(guarantee, guarantee.eta, start));
    EXPECT_THAT(get_row(result.arrays.at("regret_bound"), k), is_near(bound, 1e-9 * bound[0]));
    EXPECT_THAT(get_row(result.arrays.at("regret"), k), testing::Pointwise(testing::Lt(), bound));
  }
}

TEST_P(Rules, CoarseCorrelatedGapMatchesTheJointDistribution) {
  const Game game = load_game("general-2x3.nfg");
  const auto result =
      simulate(game, {.learning = make_ftrl(50, 0.3), .batch = make_batch(1), .record_every = 1});
  const std::vector<double> path = get_values(result, "path");
  std::vector<double> joint(6);
  for (int t = 0; t < 50; ++t) {
    for (int k = 0; k < 6; ++k) joint[k] += path[5 * t + k / 3] * path[5 * t + 2 + k % 3] / 50;
  }
  EXPECT_NEAR(get_values(result, "coarse_correlated_gap")[0],
              compute_coarse_correlated_gap(game, joint), select_tolerance(1e-12, 1e-5));
}

}  // namespace
}  // namespace ludyn::test
