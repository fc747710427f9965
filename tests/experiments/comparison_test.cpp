// Sweeps over `dynamics`, checked against separate runs of each rule.

#include "cpu/backend.hpp"
#include "experiments/registry.hpp"
#include "report/csv.hpp"
#include "support/interrupting_backend.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(RuleComparison);

Estimate find_estimate(const SweepResult& result, const std::string& column, std::size_t point) {
  std::optional<Estimate> found;
  report::for_each_estimate(result.run.breakdown, point, [&](const auto& name, const Estimate& e) {
    if (name == column) found = e;
  });
  return found.value();
}

std::vector<std::string> find_categories(const SweepResult& result, const std::string& name) {
  const auto found = std::ranges::find(result.categories, name, &CategoricalColumn::name);
  return found == result.categories.end() ? std::vector<std::string>() : found->values;
}

TEST_P(RuleComparison, ConvergeIsPairedByGame) {
  const Games games = Games::family("potentialness:0.7:2x3", 1, 40);
  ConvergeOptions options{
      .learning = {.steps = 60, .eta = {1}}, .batch = make_batch(3), .gap = 0.01};
  const auto result = sweep(games, {{SweepAxis::parse("dynamics=mwu,omwu")}, options});
  options.learning = make_ftrl(60, 1);
  const auto baseline = converge(games, options);
  options.learning = make_ftrl_plus(60, 1, 0);
  const auto optimistic = converge(games, options);

  EXPECT_NEAR(find_estimate(result, "converged", 0).low, baseline.converged.low, 1e-12);
  EXPECT_NEAR(find_estimate(result, "time_spent", 1).high, optimistic.time_spent.mean.high, 1e-10);
  const Estimate difference = find_estimate(result, "time_spent_difference", 1);
  EXPECT_NEAR(difference.estimate,
              optimistic.time_spent.mean.estimate - baseline.time_spent.mean.estimate, 1e-10);
  EXPECT_TRUE(std::isnan(find_estimate(result, "time_spent_difference", 0).estimate));
  EXPECT_EQ(result.comparison->pair_count, 40);
  const auto curve = result.curves.at("survival").row(1);
  for (const auto& [k, point] : std::views::enumerate(optimistic.survival)) {
    EXPECT_THAT(curve.subspan(4 * k, 4), testing::ElementsAre(point.time, point.share.estimate,
                                                              point.share.low, point.share.high));
  }
}

// In matching pennies mirror-prox reaches the floor, and MWU diverges to a gap near 2.
TEST_P(RuleComparison, RatesArePairedByStartAtEachPointOfAnotherAxis) {
  const Game game = load_game("matching-pennies");
  const auto result =
      sweep(game, {{{Swept::eta, {0.01, 0.5}}, SweepAxis::parse("dynamics=mwu,mirror-prox,ftrl")},
                   RatesOptions{.learning = {.steps = 1000}, .batch = make_batch(30)}});
  const auto single_run = rates(game, {.learning = make_ftrl(1000, 0.5), .batch = make_batch(30)});
  double expected = std::log10(*result.gap_floor);
  for (std::size_t k = 0; k < 30; ++k)
    expected -= std::log10(single_run.arrays.at("last_gap").row(k).back()) / 30;
  // MWU's diverging paths amplify rounding, but their gaps stay of order 1.
  EXPECT_NEAR(find_estimate(result, "log10_last_gap_difference", 4).estimate, expected,
              select_tolerance(1e-6, 0.1));
  EXPECT_EQ(find_estimate(result, "last_gap_at_floor", 4).estimate, 1);
  EXPECT_GE(find_estimate(result, "last_gap_median", 4).high, *result.gap_floor);
  EXPECT_EQ(find_categories(result, "last_law")[4], "geometric");
  EXPECT_THAT(find_categories(result, "log10_last_gap_verdict"),
              testing::ElementsAre("", "undecided", "undecided", "", "lower", "undecided"));
  const Estimate identical = find_estimate(result, "log10_last_gap_difference", 5);
  EXPECT_TRUE(identical.low < 0 && identical.estimate == 0 && identical.high > 0);
}

TEST_P(RuleComparison, RulesShareTheirNoiseAndIgnoreTheAxesThatTheyLack) {
  const auto result =
      sweep(load_game("siege"),
            {{SweepAxis::parse("dynamics=omwu,ftrl+"), {Swept::lambda, {1, 0}}},
             SimulateOptions{.learning = {.steps = 20, .noise = {0.5}}, .batch = make_batch(5)}});
  EXPECT_EQ(find_estimate(result, "nash_gap", 0).estimate,
            find_estimate(result, "nash_gap", 1).estimate);
  const auto compute_mean_gap = [](double lambda) {
    Learning learning = make_ftrl_plus(20, 0.1, lambda);
    learning.noise = {0.5};
    return simulate(load_game("siege"), {.learning = learning, .batch = make_batch(5)})
        .coarse_correlated_gap.mean.estimate;
  };
  EXPECT_NEAR(find_estimate(result, "coarse_correlated_gap_difference", 2).estimate,
              compute_mean_gap(1) - compute_mean_gap(0), select_tolerance(1e-12, 1e-5));
  EXPECT_NEAR(find_estimate(result, "coarse_correlated_gap_difference", 3).estimate, 0,
              select_tolerance(1e-12, 1e-5));
  EXPECT_THAT(result.run.notes, testing::Contains("omwu runs without --over lambda."));
}

TEST_P(RuleComparison, TimesAreNotComparedBetweenAFlowAndADiscreteRule) {
  const Game game = load_game("matching-pennies");
  RecurrenceOptions options{
      .learning = {.time = 8, .steps = 80}, .batch = make_batch(20), .radii = {0.05, 0.1}};
  const auto result = sweep(game, {{SweepAxis::parse("dynamics=replicator,mwu")}, options});
  options.learning = make_ftrl(80, 0.1);
  const auto single_run = recurrence(game, options);
  EXPECT_EQ(find_estimate(result, "returned_2", 1).low, single_run.by_radius[1].returned.low);
  EXPECT_NEAR(
      find_estimate(result, "returned_difference_2", 1).estimate,
      single_run.by_radius[1].returned.estimate - find_estimate(result, "returned_2", 0).estimate,
      1e-12);
  EXPECT_FALSE(
      std::ranges::contains(result.run.breakdown, "time_spent_difference", &Breakdown::name));
}

TEST(RuleComparisons, OneDeterministicPairIsUndecided) {
  const auto result = sweep(load_game("matching-pennies"),
                            {{SweepAxis::parse("dynamics=mwu,omwu")},
                             RatesOptions{.learning = {.steps = 1000}, .start = kOffCenter}});
  const Estimate difference = find_estimate(result, "log10_last_gap_difference", 1);
  EXPECT_TRUE(difference.estimate < -1 && std::isnan(difference.high));
  EXPECT_EQ(find_categories(result, "log10_last_gap_verdict")[1], "undecided");
}

// Many games reach the floor and a few cycle, and the starts in one game are strongly correlated.
TEST(RuleComparisons, IntervalsCoverTheFamilysValues) {
  if (is_small_run()) GTEST_SKIP() << "LUDYN_SMALL_RUNS excludes long runs";
  const auto compare = [](std::uint64_t seed, std::int64_t game_count) {
    const Batch batch{.trajectories = 2, .seed = seed, .backend = BackendChoice::cpu, .threads = 1};
    return sweep(
        Games::family("random:2x2", seed, game_count),
        {{SweepAxis::parse("dynamics=mwu,mirror-prox")},
         RatesOptions{.learning = {.steps = 40, .eta = {1}}, .batch = batch, .per_decade = 4}});
  };
  constexpr int kSeedCount = 100;
  const SweepResult truth = compare(kSeedCount, 20'000);
  std::map<std::string, int> miss_counts;
  for (int seed = 0; seed < kSeedCount; ++seed) {
    const SweepResult result = compare(seed, seed % 2 == 0 ? 10 : 100);
    for (const char* column : {"log10_last_gap", "log10_last_gap_difference", "last_gap_median",
                               "last_gap_at_floor", "log10_average_gap_difference"}) {
      const Estimate interval = find_estimate(result, column, 1);
      const double value = find_estimate(truth, column, 1).estimate;
      ASSERT_LT(interval.low, interval.high);
      miss_counts[column] += interval.low > value || interval.high < value ? 1 : 0;
    }
  }
  // The 97% point of the number of misses at a coverage of 95%.
  for (const auto& [column, miss_count] : miss_counts) EXPECT_LE(miss_count, 9) << column;
}

TEST(RuleComparisons, ResumeFromTheirCheckpoints) {
  const Games games = Games::family("random:2x2", 1, 200);
  const std::vector<SweepAxis> axes{SweepAxis::parse("dynamics=mwu,omwu"),
                                    {Swept::eta, {0.1, 0.2}}};
  RatesOptions options{.learning = {.steps = 800},
                       .batch = {.trajectories = 3, .backend = BackendChoice::cpu},
                       .per_decade = 4};
  const std::string expected = report::to_csv(sweep(games, {axes, options}));
  const TempDirectory directory;
  options.batch.checkpoint = directory / "state";
  options.batch.checkpoint_every = 1e-9;
  options.batch.chunk = 1024;
  for (int invocation = 0;; ++invocation) {
    ASSERT_LT(invocation, 100);
    InterruptingBackend interrupting(cpu::open_backend(1), 1 + invocation);
    try {
      EXPECT_EQ(report::to_csv(experiment::sweep(games, {axes, options}, &interrupting)), expected);
    } catch (const Interrupted&) {
      continue;
    }
    EXPECT_GE(invocation, 3);
    break;
  }
  EXPECT_THAT([&] { sweep(games, {{SweepAxis::parse("dynamics=mwu,ftrl+"), axes[1]}, options}); },
              throws_input_error("--over dynamics was mwu,omwu"));
}

TEST(RuleComparisons, ProgressCoversEveryRule) {
  std::vector<double> fractions;
  const Batch batch{.trajectories = 4,
                    .monitor = {[&](double fraction) { fractions.push_back(fraction); }}};
  sweep(load_game("siege"), {{SweepAxis::parse("dynamics=mwu,omwu")},
                             SimulateOptions{.learning = {.steps = 10}, .batch = batch}});
  ASSERT_GE(fractions.size(), 2U);
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_TRUE(fractions.front() <= 0.5 && fractions.back() > 0.5 && fractions.back() <= 1);
}

}  // namespace
}  // namespace ludyn::test
