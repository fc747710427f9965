#include "ludyn/converge.hpp"

#include <algorithm>

#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Converge);

const Game kStagHunt({2, 2}, {2, 0, 0, 1, 2, 0, 0, 1});

// The gap is the worse action's probability, which is 1 / (1 + e^t / 999).
TEST_P(Converge, FindsTheHittingTime) {
  const Game game({2}, {0, 1});
  const Profile start{{0.999, 0.001}};
  const double expected_time = std::log(999 * (1 - 1e-4) / 1e-4);
  const auto continuous = converge(
      game, {.learning = make_flow(100), .start = start, .batch = make_batch(), .gap = 1e-4});
  EXPECT_NEAR(get_values(continuous, "time")[0], expected_time, 1e-4);
  EXPECT_EQ(get_values(continuous, "hitting_time"), get_values(continuous, "time"));
  EXPECT_LE(get_values(continuous, "nash_gap")[0], 1e-4);
  const auto discrete = converge(
      game,
      {.learning = make_ftrl(1000, 0.03), .start = start, .batch = make_batch(), .gap = 1e-4});
  EXPECT_EQ(get_values(discrete, "time")[0], std::ceil(expected_time / 0.03));

  const auto censored = converge(
      game, {.learning = make_flow(10), .start = start, .batch = make_batch(), .gap = 1e-4});
  EXPECT_EQ(censored.converged.estimate, 0);
  EXPECT_TRUE(std::isnan(get_values(censored, "time")[0]) && std::isnan(censored.time[0]));
  EXPECT_EQ(censored.time_spent.mean.estimate, 10);
  EXPECT_EQ(
      converge(game, {.learning = make_flow(10), .start = start, .batch = make_batch(), .gap = 1})
          .time[0],
      0);
}

// With the Euclidean regularizer the gap is 0.9 - t / 2, which reaches 0 just after the threshold.
TEST_P(Converge, FindsTheHittingTimeJustBeforeTheGapVanishes) {
  for (const double gap : {1e-4, select_tolerance(1e-10, 1e-3)}) {
    const auto result = converge(Game({2}, {0, 1}), {.learning = make_flow(5, 2),
                                                     .start = Profile{{0.9, 0.1}},
                                                     .batch = make_batch(),
                                                     .gap = gap});
    EXPECT_NEAR(get_values(result, "hitting_time")[0], 2 * (0.9 - gap),
                select_tolerance(1e-7, 2e-5));
  }
}

// In matching pennies the gap is |u| + |v|, with u = 2 x - 1 and v = 2 y - 1. On the orbit (1 -
// u^2)(1 - v^2) = 1 - k^2 it has a nonsmooth minimum k, an eighth of a period after u = v.
TEST_P(Converge, DetectsAGapMinimumBetweenSteps) {
  const double min_gap = 0.6;
  const double x = (1 + std::sqrt(0.2)) / 2;
  const Profile start{{x, 1 - x}, {x, 1 - x}};
  const auto converge_to_gap = [&](double gap) {
    return converge(load_game("matching-pennies"),
                    {.learning = make_flow(20), .start = start, .batch = make_batch(), .gap = gap});
  };
  EXPECT_NEAR(get_values(converge_to_gap(1.02 * min_gap), "hitting_time")[0],
              std::comp_ellint_1(0.6) / 2, 0.03);
  EXPECT_EQ(converge_to_gap(1.02 * min_gap).converged.estimate, 0);
  EXPECT_EQ(converge_to_gap(0.999 * min_gap).hit.estimate, 0);
}

// The separatrix passes through the saddle at 1/3, and satisfies x (1 - x)^2 = y (1 - y)^2.
TEST_P(Converge, MeasuresEachBasin) {
  double area = 0;
  for (int k = 0; k < 2000; ++k) {
    const double x = (k + 0.5) / 2000;
    area += ((2 - x) - std::sqrt(x * (4 - 3 * x))) / 2 / 2000;
  }
  const auto result = converge(kStagHunt, {.learning = make_flow(200),
                                           .batch = make_batch(select_batch_size(100'000, 200)),
                                           .gap = 1e-5});
  EXPECT_EQ(result.converged_pure.estimate, 1);
  ASSERT_EQ(result.basins.size(), 2U);
  EXPECT_THAT(flatten(result.basins[1].equilibrium), is_near({0, 1, 0, 1}, 0));
  EXPECT_TRUE(result.basins[1].is_pure);
  EXPECT_TRUE(interval_contains(result.basins[1].share, area));
  EXPECT_TRUE(interval_contains(result.basins[0].share, 1 - area));
}

TEST_P(Converge, StartAtASaddleConvergesToIt) {
  const Profile saddle{{1.0 / 3, 2.0 / 3}, {1.0 / 3, 2.0 / 3}};
  const auto result = converge(
      kStagHunt, {.learning = make_flow(9), .start = saddle, .batch = make_batch(), .gap = 1e-5});
  EXPECT_THAT(flatten(result.basins.at(0).equilibrium), is_near(flatten(saddle), 1e-6));
}

TEST_P(Converge, DistinguishesAMixedEquilibriumFromAnEquilibriumSet) {
  const ConvergeOptions options{.learning = make_ftrl_plus(20000, 0.2, 1),
                                .batch = make_batch(select_batch_size(500, 12)),
                                .gap = 1e-5};
  const auto isolated = converge(load_game("matching-pennies"), options);
  ASSERT_EQ(isolated.basins.size(), 1U);
  EXPECT_THAT(flatten(isolated.basins[0].equilibrium), is_near({0.5, 0.5, 0.5, 0.5}, 1e-5));
  EXPECT_FALSE(isolated.basins[0].is_pure || isolated.basins[0].is_set);
  EXPECT_EQ(isolated.converged_pure.estimate, 0);
  // Player 2 is indifferent, so its strategy is constant.
  EXPECT_TRUE(converge(Game({2, 2}, {1, 1, 0, 0, 0, 0, 0, 0}), options).basins.at(0).is_set);
}

// Player 2's dominated action loses only 0.004, so it still has probability 1/4 at a gap of 1e-3.
TEST_P(Converge, SlowApproachIsAssignedToItsStrictEquilibrium) {
  const auto result = converge(Game({2, 2}, {1, 1, 0, 0, 0.004, 0, 0.004, 0}),
                               {.learning = make_ftrl(9000, 1),
                                .batch = make_batch(select_batch_size(300, 10)),
                                .gap = 1e-3});
  EXPECT_EQ(result.converged_pure.estimate, 1);
  ASSERT_EQ(result.basins.size(), 1U);
  EXPECT_THAT(flatten(result.basins[0].equilibrium), is_near({1, 0, 1, 0}, 0));
}

// Without early termination, 1e15 steps would take years.
TEST_P(Converge, StopsOnceAllHaveConverged) {
  if (GetParam().backend == BackendChoice::reference)
    GTEST_SKIP() << "the reference has no early termination";
  const auto result = converge(kStagHunt, {.learning = make_ftrl(1'000'000'000'000'000, 0.5),
                                           .batch = make_batch(select_batch_size(3000, 200)),
                                           .gap = 1e-4});
  EXPECT_EQ(result.converged.estimate, 1);
}

TEST_P(Converge, RowsAreIndependentOfWhenOtherRowsFinish) {
  const Games games = Games::family("random:3x3", 2, select_batch_size(1500, 150));
  ConvergeOptions options{.learning = make_ftrl(1500, 0.2), .batch = make_batch(1), .gap = 1e-4};
  const auto population = converge(games, options);
  EXPECT_THAT(population.converged.estimate, testing::AllOf(testing::Gt(0.5), testing::Lt(0.9)));
  for (const std::int64_t k : {3, 77, 149}) {
    const auto single_game = converge(Games::family("random:3x3", 2, 1, k), options);
    for (const char* name : {"final", "converged", "nash_gap"})
      EXPECT_EQ(get_values(single_game, name), get_row(population.arrays.at(name), k)) << name;
  }
}

}  // namespace
}  // namespace ludyn::test
