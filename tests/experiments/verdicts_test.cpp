// Regression cases in which a naive criterion gives an incorrect verdict.

#include <algorithm>
#include <numbers>
#include <ranges>

#include "cli/support.hpp"
#include "ludyn/converge.hpp"
#include "ludyn/lyapunov.hpp"
#include "ludyn/rates.hpp"
#include "ludyn/simulate.hpp"
#include "ludyn/volume.hpp"

namespace ludyn::test {
namespace {

using testing::HasSubstr;

LUDYN_SUITE_ON_EACH_TARGET(Verdicts);

Game read_fault_game(const std::string& file_name) {
  return read_game(get_data_path("faults/" + file_name));
}

Array make_symmetric_starts(std::int64_t count) {
  Array starts{{static_cast<std::size_t>(count), 4}, {}};
  for (std::int64_t k = 0; k < count; ++k) {
    const double x = (static_cast<double>(k) + 0.37) / static_cast<double>(count);
    starts.values.insert(starts.values.end(), {x, 1 - x, x, 1 - x});
  }
  return starts;
}

Learning add_noise(Learning learning, double noise) {
  learning.noise = {noise};
  return learning;
}

// The multiplier at (0.4, 0.6) is 1 - 26 * 0.24 = -5.24.
TEST_P(Verdicts, PassingARepellerIsAHitAndNotConvergence) {
  const auto result = converge(read_fault_game("congestion.json"),
                               {.learning = make_ftrl(20000, 26),
                                .start = make_symmetric_starts(select_batch_size(3000, 10)),
                                .batch = make_batch(),
                                .gap = 1e-4});
  EXPECT_EQ(result.converged.estimate, 0);
  EXPECT_GT(result.hit.estimate, 0.5);
  EXPECT_THAT(result.basins, testing::IsEmpty());
}

TEST_P(Verdicts, NoiseMovesPlayFromASaddleToEachPureEquilibrium) {
  const auto result =
      converge(load_game("coordination"), {.learning = add_noise(make_ftrl(1000, 0.1), 0.1),
                                           .start = Profile{{0.5, 0.5}, {0.5, 0.5}},
                                           .batch = make_batch(select_batch_size(1000, 40)),
                                           .gap = 1e-6});
  ASSERT_EQ(result.basins.size(), 2U);
  for (const Basin& basin : result.basins) {
    EXPECT_TRUE(basin.is_pure);
    EXPECT_TRUE(interval_contains(basin.share, 0.5));
  }
  EXPECT_THAT(get_values(result, "hitting_time"), testing::Each(0));
}

TEST_P(Verdicts, NoisyCyclesDoNotConverge) {
  const auto result =
      converge(load_game("matching-pennies"), {.learning = add_noise(make_ftrl(5000, 0.1), 1),
                                               .batch = make_batch(select_batch_size(500, 40)),
                                               .gap = 0.1});
  EXPECT_EQ(result.converged.estimate, 0);
  EXPECT_GT(result.hit.estimate, 0);
}

// The logit equilibria solve x = logistic((5 x - 3) / 0.4). SciPy gives the basin's volume.
TEST_P(Verdicts, DiscountedPlayConvergesToLogitEquilibria) {
  const auto result =
      converge(read_fault_game("stag-hunt.csv"), {.learning = add_discount(make_flow(200), 0.4),
                                                  .batch = make_batch(select_batch_size(4000, 30)),
                                                  .gap = select_tolerance(1e-6, 1e-5)});
  EXPECT_EQ(result.criterion, Criterion::fixed_point);
  EXPECT_EQ(result.converged.estimate, 1);
  EXPECT_EQ(result.converged_pure.estimate, 0);
  ASSERT_EQ(result.basins.size(), 2U);
  for (const auto& [basin, start] : std::views::zip(result.basins, std::array{0.0, 1.0})) {
    double stag = start;
    for (int k = 0; k < 100; ++k) stag = logistic((5 * stag - 3) / 0.4);
    EXPECT_NEAR(basin.equilibrium[0][0], stag, 1e-5);
  }
  EXPECT_TRUE(interval_contains(result.basins[1].share, 0.2885));
}

TEST_P(Verdicts, AConnectedSetOfLimitsIsOneBasin) {
  const auto result = converge(read_fault_game("entry-deterrence.csv"),
                               {.learning = make_flow(1000),
                                .batch = make_batch(select_batch_size(20000, 40)),
                                .gap = select_tolerance(1e-6, 1e-5)});
  ASSERT_EQ(result.basins.size(), 2U);
  EXPECT_THAT(flatten(result.basins[0].equilibrium), is_near({0, 1, 0, 1}, 0));
  EXPECT_TRUE(result.basins[1].is_set);
}

// `simulate` never stops early, so its gaps at every step give the hitting and entry times.
TEST_P(Verdicts, EarlyTerminationMatchesTheFullRun) {
  if (is_f32()) return;  // the two commands may round a gap to either side of the threshold
  struct Case {
    Games games;
    Learning learning;
    double gap;
    Start start = RandomStart::flat;
  };
  const std::int64_t step_count = select_horizon(3000, 600);
  const std::int64_t row_count = select_batch_size(48, 4);
  const Profile near_saddle{{0.5 + 1e-9, 0.5 - 1e-9}, {0.5, 0.5}};
  for (const Case& example : std::vector<Case>{
           {read_fault_game("congestion.json"), make_ftrl(step_count, 8.4), 1e-2,
            make_symmetric_starts(row_count)},
           {load_game("coordination"), make_ftrl(step_count, 0.1), 1e-4, near_saddle},
           {load_game("shapley"), make_ftrl(step_count, 0.3), 0.1},
           {load_game("matching-pennies"), make_ftrl_plus(step_count, 0.2, 0), 1e-3},
           {load_game("coordination"), add_noise(make_ftrl(step_count, 0.3), 2), 1e-2},
           {load_game("random:3x3", 5), make_ftrl(step_count, 0.3, 2), 1e-3},
           {load_game("potential:2x3x2", 1), make_ftrl_plus(step_count, 0.5, 0), 0.05},
           {load_game("random:4x4", 2), make_ftrl(step_count, 1), 0.2}}) {
    const Batch batch = make_batch(row_count);
    const auto stopped =
        converge(example.games, {example.learning, example.start, batch, example.gap});
    const auto full = simulate(
        example.games,
        {.learning = example.learning, .start = example.start, .batch = batch, .record_every = 1});
    const auto is_inside = [&](double gap) { return gap <= example.gap; };
    for (std::int64_t row = 0; row < row_count; ++row) {
      const std::vector<double> gaps = get_row(full.arrays.at("nash_gap_path"), row);
      ASSERT_EQ(std::ssize(gaps), step_count + 1);
      const auto hit = std::ranges::find_if(gaps, is_inside) - gaps.begin();
      const auto entry =
          std::find_if_not(gaps.rbegin(), gaps.rend(), is_inside).base() - gaps.begin();
      const auto get_value = [&](const char* name) { return stopped.arrays.at(name).values[row]; };
      EXPECT_THAT(get_value("hitting_time"),
                  testing::NanSensitiveDoubleEq(hit > step_count ? NAN : static_cast<double>(hit)));
      EXPECT_EQ(get_value("converged") + get_value("undecided"), entry <= step_count ? 1 : 0);
      const bool has_stayed =
          10 * entry <= 9 * step_count && gaps.back() <= 0.5 * gaps[step_count * 8 / 10];
      if (has_stayed || get_value("converged") == 1) {
        EXPECT_EQ(get_value("time"), entry);
      }
    }
  }
}

TEST_P(Verdicts, AGrowingResidualIsUndecided) {
  const auto result =
      converge(load_game("matching-pennies"), {.learning = make_ftrl(5000, 0.01),
                                               .start = Profile{{0.55, 0.45}, {0.5, 0.5}},
                                               .batch = make_batch(),
                                               .gap = 0.3});
  EXPECT_EQ(result.hit.estimate, 1);
  EXPECT_EQ(result.undecided.estimate, 1);
}

// Just below the pitchfork at a discount of 1/2, m = 2 x - 1 solves m = tanh(m / 0.98).
TEST_P(Verdicts, NearbyFixedPointsHaveTheirOwnBasins) {
  const auto result =
      converge(load_game("coordination"), {.learning = add_discount(make_flow(500), 0.49),
                                           .batch = make_batch(select_batch_size(1000, 12)),
                                           .gap = 1e-3});
  double m = 1;
  for (int k = 0; k < 5000; ++k) m = std::tanh(m / 0.98);
  ASSERT_EQ(result.basins.size(), 2U);
  for (const Basin& basin : result.basins)
    EXPECT_NEAR(std::abs(2 * basin.equilibrium[0][0] - 1), m, 0.01);
}

// The ratio of the first actions' probabilities is constant, so the first player's ends at 0.9.
TEST_P(Verdicts, APointOfAContinuumNearAVertexIsNotPure) {
  const auto result =
      converge(Game({2, 2}, {1, 1, 1, 0, 1, 1, 1, 0}), {.learning = make_flow(200),
                                                        .start = Profile{{0.45, 0.55}, {0.5, 0.5}},
                                                        .batch = make_batch(),
                                                        .gap = 1e-3});
  EXPECT_EQ(result.converged.estimate, 1);
  EXPECT_EQ(result.converged_pure.estimate, 0);
  EXPECT_NEAR(get_values(result, "limit")[0], 0.9, 1e-4);
}

TEST(ChaosVerdict, PassingASaddleIsNotChaos) {
  const auto result = lyapunov(
      load_game("hawk-dove"),
      {.learning = make_ftrl(600, 0.1), .start = Profile{{0.3, 0.7}, {0.3 + 1e-12, 0.7 - 1e-12}}});
  EXPECT_EQ(result.chaotic.estimate, 0);
}

// Two additional players cycle 300 times as fast, independently of the slow chaotic pair.
TEST(ChaosVerdict, FastTimeScaleDoesNotImplyRegularity) {
  const Game slow = load_game("sato");
  std::vector<double> payoffs;
  for (int player = 0; player < 4; ++player) {
    for (int profile = 0; profile < 36; ++profile) {
      const bool is_match = profile % 4 == 0 || profile % 4 == 3;
      payoffs.push_back(player < 2                  ? slow.payoffs()[9 * player + profile / 4]
                        : is_match == (player == 2) ? 300
                                                    : -300);
    }
  }
  const auto result = lyapunov(Game({3, 3, 2, 2}, payoffs),
                               {.learning = make_flow(is_small_run() ? 15 : 40),
                                .batch = {.trajectories = 4, .backend = BackendChoice::cpu},
                                .exponents = 1});
  EXPECT_EQ(result.regular.estimate, 0);
}

// Each of these gaps tends to 0: after a saddle, in a slow spiral, and like 1 / log t.
TEST(RateVerdict, SlowTransientIsNotAPlateau) {
  for (const char* command : {"potential:5x5 --game-index 56 --time 100",
                              "zero-sum:5x5 --game-index 72 --dynamics ftrl+ --steps 2000",
                              "prisoners-dilemma --dynamics ftrl --eta 3 --decay 1 --regularizer "
                              "log-barrier --steps 1000"}) {
    const auto report = run_for_json(fmt::format("rates {} -n 200", command));
    EXPECT_NE(report["last"]["law"], "plateau") << command;
    EXPECT_NE(report["average"]["law"], "plateau") << command;
  }
}

TEST_P(Verdicts, SymmetricFixedPointIsNotChaotic) {
  const auto result = lyapunov(load_game("hawk-dove"), {.learning = make_flow(1000),
                                                        .start = Profile{{0.3, 0.7}, {0.3, 0.7}},
                                                        .batch = make_batch()});
  EXPECT_EQ(result.regular.estimate, 1);
  EXPECT_EQ(result.chaotic.high, 0);
  ASSERT_EQ(result.exponents.size(), 1U);
  EXPECT_NEAR(result.exponents[0].mean.estimate, -0.5, 1e-3);
  EXPECT_NEAR(result.transverse_exponents.at(0).mean.estimate, 0.5, 1e-3);
}

// A run of 1e5 time units finds 84% of the orbits chaotic.
TEST(ChaosVerdict, CoversTheLongRunFractionAtEveryHorizon) {
  for (const double time : {10.0, 100.0, 1000.0, 5000.0, 20000.0}) {
    if (is_small_run() && time > 100) break;
    const auto result =
        lyapunov(load_game("sato"), {.learning = make_flow(time),
                                     .start = RandomStart::shahshahani,
                                     .batch = {.trajectories = 96, .backend = BackendChoice::cpu},
                                     .exponents = 1});
    EXPECT_TRUE(interval_contains(result.chaotic, 0.84, 1)) << time;
    EXPECT_DOUBLE_EQ(result.chaotic.estimate + result.regular.estimate + result.undecided.estimate,
                     1);
    EXPECT_LT(result.undecided.estimate, time < 20000 ? 1.1 : 0.1);
  }
}

TEST(RateVerdict, NoiseSustainsAPlateau) {
  const auto result = rates(load_game("matching-pennies"),
                            {.learning = add_noise(make_ftrl_plus(2000, 0.1, 1), 0.03),
                             .batch = {.trajectories = is_small_run() ? 200 : 2000}});
  EXPECT_EQ(result.last.law, RateLaw::plateau);
  EXPECT_TRUE(interval_contains(result.last.plateau.value(), 0.0315, 1));
}

// The logit equilibrium has x = logistic(-(1 + x) / 0.3) on Cooperate, and a gap of 2 x (1 + x).
TEST(RateVerdict, ADiscountedAverageTendsToAPlateau) {
  const auto result =
      rates(load_game("prisoners-dilemma"),
            {.learning = add_discount(make_flow(100), 0.3), .batch = {.trajectories = 200}});
  double x = 0;
  for (int k = 0; k < 100; ++k) x = logistic(-(1 + x) / 0.3);
  for (const GapCurve* curve : {&result.last, &result.average}) {
    EXPECT_EQ(curve->law, RateLaw::plateau);
    EXPECT_TRUE(interval_contains(curve->plateau.value(), 2 * x * (1 + x), 1));
  }
}

TEST(RateVerdict, PopulationFitsMatchSingleGameFits) {
  const std::string options = " -n 1 --dynamics ftrl+ --eta 0.3 --steps 3000 --start barycenter";
  const TempDirectory directory;
  const auto population =
      run_for_json("rates zero-sum:2x2 --games 6 --out " + directory / "r.npz" + options);
  EXPECT_EQ(population["last"]["laws"].size(), 4U);
  const Array fits = read_npz(directory / "r.npz").arrays.at("game_average_polynomial_rate");
  for (int game = 0; game < 6; ++game) {
    const auto single_game =
        run_for_json(fmt::format("rates zero-sum:2x2 --game-index {}{}", game, options));
    EXPECT_NEAR(fits.row(game)[0], single_game["average"]["polynomial"]["rate"].get<double>(),
                1e-3);
  }
}

TEST(VolumeVerdict, WholeStrategySpaceIsUndecided) {
  for (const char* command : {"random:3x3 --seed 34 --dynamics ftrl --steps 60 --radius 3",
                              "prisoners-dilemma --time 10 --radius 2"}) {
    const auto report = run_for_json(fmt::format("volume {} -n 1e4", command));
    EXPECT_EQ(report["verdict"], "undecided");
    EXPECT_THAT(report["reason"].get<std::string>(), HasSubstr("whole strategy space"));
  }
}

// The region omits about 1e-9 of the space, so its volume ratio is 1 to that accuracy, while the
// weights have the heaviest possible tails.
TEST(VolumeVerdict, AnUnsampledTailRarelyGivesAFalseVerdict) {
  const std::int64_t game_count = is_small_run() ? 20 : is_full_run() ? 4000 : 600;
  const double covering_radius = 2 * std::acos(std::numbers::inv_sqrt3);
  for (const auto& [step_count, start_count] : {std::pair{30, 1000}, {45, 1000}, {40, 10000}}) {
    const auto result =
        volume(Games::family("random:3x3", 0,
                             start_count > 1000 && !is_full_run() ? game_count / 4 : game_count),
               {.learning = make_ftrl(step_count, 0.1),
                .batch = {.trajectories = start_count, .backend = BackendChoice::cpu},
                .radius = covering_radius - 1e-9});
    const double false_rate = result.verdicts[static_cast<int>(Verdict::shrinking)].estimate +
                              result.verdicts[static_cast<int>(Verdict::growing)].estimate;
    fmt::print("{} steps, {} starts: false verdicts in {:.3f}% of games\n", step_count, start_count,
               100 * false_rate);
    EXPECT_LE(false_rate, 0.002);
  }
}

// Against SciPy, 43 of these 2000 rows are off by over 1e-3.
TEST(PathAccuracy, IsNotClaimedForRowsThatWereNotRerun) {
  const auto error = run_for_json(
      fmt::format("simulate rock-paper-scissors --time 500 --seed 1 --backend cpu -n {}",
                  is_small_run() ? 40 : 2000))["integration_error"];
  EXPECT_NE(error["paths_accurate"], true);
  EXPECT_LE(error["inaccurate_fraction"]["low"], 43.0 / 2000);
  EXPECT_GE(error["inaccurate_fraction"]["high"], 43.0 / 2000);
}

// At 400 digits the path differs by step 1000.
TEST(PathAccuracy, ADiscreteRuleFromARandomStartIsChecked) {
  const std::string command =
      "simulate sato --dynamics ftrl --alternating --eta 0.5 --steps 1e4 -n 1";
  const auto error = run_for_json(command)["integration_error"];
  EXPECT_EQ(error["paths_accurate"], false);
  EXPECT_LE(error["accurate_until"], 1000);
  EXPECT_THAT(run_ludyn(command).out, HasSubstr("Single paths are inaccurate"));
}

TEST(Quantiles, ShowOnlyKnownDigitsAndHaveIntervals) {
  const auto result =
      simulate(load_game("siege"), {.learning = make_ftrl_plus(3000, 0.1, 1),
                                    .batch = {.trajectories = 400, .keep_arrays = true}});
  auto attack =
      get_values(result, "final") | std::views::stride(4) | std::ranges::to<std::vector>();
  std::ranges::sort(attack);
  EXPECT_THAT(run_ludyn("simulate siege --dynamics ftrl+ --steps 3000 -n 400").out,
              testing::ContainsRegex("Attack .* 0.1667 +0.1667 +0.1667 "));
  EXPECT_TRUE(interval_contains(result.final[0].quantile_intervals[4], attack[379], 1));
}

}  // namespace
}  // namespace ludyn::test
