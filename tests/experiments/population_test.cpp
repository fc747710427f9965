#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <numeric>

#include "ludyn/analysis.hpp"
#include "ludyn/survey.hpp"
#include "ludyn/sweep.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Population);

std::vector<double> get_rows(const Array& array, std::size_t first, std::size_t count) {
  const auto begin = array.row(first).begin();
  return {begin, begin + static_cast<std::ptrdiff_t>(count * array.row(0).size())};
}

TEST_P(Population, EachGameMatchesItsSingleGameRun) {
  for (const std::string family : {"random:2x3", "zero-sum:2x3", "potential:2x3",
                                   "weighted-harmonic:2x3", "potentialness:0.4:2x3"}) {
    for (const Learning& learning : {make_flow(5), make_ftrl_plus(50, 0.1, 0.5)}) {
      const SimulateOptions options{.learning = learning, .batch = make_batch(3)};
      const auto population = simulate(Games::family(family, 9, 7, 100), options);
      const auto single_game = simulate({*named_game(family, 9, 105), 105}, options);
      EXPECT_EQ(get_values(population, "game")[5 * 3 + 2], 105);
      for (const char* name : {"start", "final", "regret", "nash_gap"}) {
        EXPECT_THAT(get_rows(population.arrays.at(name), 5 * 3, 3),
                    is_near(get_values(single_game, name), select_tolerance(1e-7, 1e-4)))
            << family << ' ' << name;
      }
      EXPECT_NE(get_row(population.arrays.at("start"), 0),
                get_row(population.arrays.at("start"), 3));
    }
  }
}

TEST_P(Population, RowsAndIntervalsDoNotDependOnChunksOrThreads) {
  for (const std::int64_t rows_per_game : {1, 7, 1100}) {
    const Games games = Games::family("random:2x3", 1, 2400 / rows_per_game);
    SimulateOptions options{.learning = make_ftrl_plus(3, 0.1, 0.5),
                            .batch = make_batch(rows_per_game)};
    const auto unchunked = simulate(games, options);
    options.batch.chunk = 1024;
    options.batch.threads = 3;
    const auto chunked = simulate(games, options);
    EXPECT_EQ(get_values(unchunked, "final"), get_values(chunked, "final"));
    EXPECT_EQ(unchunked.nash_gap.mean.high, chunked.nash_gap.mean.high);
    options.batch.keep_arrays = false;
    EXPECT_NEAR(simulate(games, options).nash_gap.mean.high, unchunked.nash_gap.mean.high, 1e-14);
  }
}

TEST_P(Population, PooledIntervalUsesPerGameMeans) {
  const auto result = simulate(Games::family("random:2x3", 1, 12),
                               {.learning = make_ftrl_plus(3, 0.1, 0.5), .batch = make_batch(50)});
  std::vector<double> means(12);
  for (std::size_t k = 0; k < 600; ++k) means[k / 50] += get_values(result, "nash_gap")[k] / 50;
  const double mean = std::reduce(means.begin(), means.end()) / 12;
  double sum_of_squares = 0;
  for (std::size_t g = 0; g < 12; ++g) {
    sum_of_squares += std::pow(means[g] - mean, 2);
    EXPECT_NEAR(result.arrays.at("game_nash_gap").row(g)[0], means[g], 1e-14);
  }
  EXPECT_NEAR(result.nash_gap.mean.estimate, mean, 1e-14);
  // The 600 trajectories, taken as independent, would give a far narrower interval.
  EXPECT_GT(result.nash_gap.mean.high - result.nash_gap.mean.low,
            2 * quantile(boost::math::students_t(11), 0.975) * std::sqrt(sum_of_squares / 11 / 12));
}

TEST_P(Population, StackMayMixPayoffScalesAndOffsets) {
  const Game game = load_game("random:2x3", 4);
  const std::vector<Game> games{game, rescale_payoffs(game, 1e-6), rescale_payoffs(game, -1, 1e9),
                                rescale_payoffs(game, 0, 3)};
  const SimulateOptions options{.learning = make_ftrl_plus(50, 0.1, 0.5), .batch = make_batch(2)};
  const auto population = simulate(stack_games(games), options);
  for (const std::int64_t k : {0, 1, 2, 3}) {
    const auto single_game = simulate({games[k], k}, options);
    const double payoff_scale = k == 1 ? 1e-6 : 1;
    EXPECT_THAT(get_rows(population.arrays.at("final"), 2 * k, 2),
                is_near(get_values(single_game, "final"), select_tolerance(1e-12, 1e-5)));
    EXPECT_THAT(
        get_rows(population.arrays.at("regret"), 2 * k, 2),
        is_near(get_values(single_game, "regret"), payoff_scale * select_tolerance(1e-11, 1e-4)));
  }
}

TEST_P(Population, AdaptiveStepsUseEachGamesPayoffScale) {
  const Game game = load_game("random:2x3", 4);
  const Learning learning{.dynamics = Dynamics::ftrl_plus, .steps = 20, .adaptive = true};
  const Array final = simulate(stack_games({rescale_payoffs(game, is_f32() ? 1e-9 : 1e-90), game}),
                               {.learning = learning,
                                .start = Profile{{0.8, 0.2}, {0.2, 0.3, 0.5}},
                                .batch = make_batch()})
                          .arrays.at("final");
  EXPECT_THAT(get_row(final, 0), is_near(get_row(final, 1), select_tolerance(1e-12, 1e-5)));
}

// A step size based on the dominated actions' payoffs would require 1e9 steps.
TEST_P(Population, EachGameOfAStackMayHaveItsOwnDominatedAction) {
  const auto result =
      simulate(stack_games({Game({3}, {-1e9, 0, 1}), Game({3}, {0, 1, -1e9})}),
               {.learning = make_flow(1), .start = barycenter({3}), .batch = make_batch()});
  EXPECT_THAT(get_values(result, "final"),
              is_near({0, logistic(-1), logistic(1), logistic(-1), logistic(1), 0}, 1e-6));
}

TEST_P(Population, SymmetricGamesOfAStackStaySymmetric) {
  if (GetParam().backend == BackendChoice::reference)
    GTEST_SKIP() << "the reference does not enforce symmetry";
  const Game hawk_dove({2, 2}, {-1, 2, 0, 1, -1, 0, 2, 1});
  const Game asymmetric({2, 2}, {-1, 2.1, 0, 1, -1, 0, 2, 1});
  const auto result =
      simulate(stack_games({asymmetric, hawk_dove}), {.learning = make_flow(300),
                                                      .start = Profile{{0.2, 0.8}, {0.2, 0.8}},
                                                      .batch = make_batch()});
  EXPECT_THAT(get_values(result, "final"), is_near({1, 0, 0, 1, 0.5, 0.5, 0.5, 0.5}, 1e-5));
}

TEST_P(Population, ContinuedRunMatchesTheUninterruptedRun) {
  const Games games = Games::family("random:2x3", 1, 5);
  const auto initial =
      simulate(games, {.learning = make_ftrl_plus(20, 0.1, 0.5), .batch = make_batch(3)});
  const auto continued = simulate(
      games,
      {.learning = make_ftrl_plus(30, 0.1, 0.5),
       .start =
           Continuation{
               initial.arrays, 0, 20, initial.run.learning, initial.run.game_fingerprint, {}, 5},
       .batch = make_batch()});
  const auto uninterrupted =
      simulate(games, {.learning = make_ftrl_plus(50, 0.1, 0.5), .batch = make_batch(3)});
  EXPECT_THAT(get_values(continued, "regret"),
              is_near(get_values(uninterrupted, "regret"), select_tolerance(1e-12, 1e-4)));
}

// Small harmonic games have closed orbits, and those of the uniform measure preserve volume.
TEST_P(Population, HarmonicGamesRecurAndPreserveVolume) {
  const auto returns = recurrence(
      stack_games(
          {load_game("matching-pennies"), load_game("siege"), load_game("prisoners-dilemma")}),
      {.learning = make_flow(40), .start = kOffCenter, .batch = make_batch(), .radii = {0.01}});
  EXPECT_THAT(get_values(returns, "game_returned"), is_near({1, 1, 1, 1, 1, 1, 0, 0, 0}, 0));

  const VolumeOptions options{.learning = make_flow(0.5),
                              .batch = make_batch(select_batch_size(2000, 120)),
                              .radius = 0.1,
                              .method = VolumeMethod::jacobian};
  const auto harmonic = volume(Games::family("harmonic:2x3", 0, 3), options);
  EXPECT_EQ(harmonic.verdict, Verdict::preserved);
  EXPECT_NEAR(harmonic.series.back().ratio->estimate, 1, select_tolerance(1e-8, 1e-5));
  const auto mixed =
      volume(stack_games({load_game("matching-pennies"), load_game("prisoners-dilemma")}), options);
  EXPECT_EQ(mixed.verdict, Verdict::undecided);
  EXPECT_EQ(mixed.verdicts[static_cast<int>(Verdict::shrinking)].estimate, 0.5);
}

TEST_P(Population, SurveyMatchesAnalyzeInEachGame) {
  const Games family = Games::family("random:3x2x2", 3, 40);
  const Game game = family.front();
  for (const Games& games :
       {family, stack_games({rescale_payoffs(game, 1e150), rescale_payoffs(game, 1, 1e6),
                             rescale_payoffs(game, 0)})}) {
    const auto result = survey(games, make_batch());
    for (std::int64_t k = 0; k < games.size(); ++k) {
      const Analysis analysis = analyze(games[k]);
      EXPECT_THAT(get_values(result, "potentialness")[k],
                  testing::NanSensitiveDoubleNear(analysis.potentialness.value_or(NAN), 1e-9));
      EXPECT_EQ(get_values(result, "pure_equilibria")[k], analysis.equilibria.pure.size());
    }
  }
}

// Play in a random 2x2 game converges if and only if it has a pure equilibrium, which has
// probability 7/8. An interval over trajectories would be five times too narrow.
TEST(PooledProportions, CoverTheFamilyValue) {
  if (is_small_run()) GTEST_SKIP() << "LUDYN_SMALL_RUNS excludes coverage studies";
  int covered_count = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const auto result = converge(
        Games::family("random:2x2", seed, 40),
        {.learning = make_ftrl(3000, 3), .batch = {.trajectories = 25, .threads = 1}, .gap = 1e-6});
    covered_count += interval_contains(result.converged, 7.0 / 8, 1) ? 1 : 0;
  }
  EXPECT_GE(covered_count, 180);
}

}  // namespace
}  // namespace ludyn::test
