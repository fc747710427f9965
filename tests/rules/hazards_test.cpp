// Rules whose results are easy to get wrong without any error.

#include "ludyn/converge.hpp"
#include "ludyn/lyapunov.hpp"
#include "ludyn/volume.hpp"
#include "rules/support.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

LUDYN_RULE_SUITE(RuleHazard, ExtendedRuleTest);

const std::string kLogScores = "state y = log(start)\nstrategy = softmax(y)\n";
const std::string kDirectStrategy = "state x = start\nstrategy = x\n";

// Near a vertex of the heteroclinic cycle the strategy is almost at rest, but the scores are not.
TEST_P(RuleHazard, PassageNearAVertexIsNotAFixedPoint) {
  Learning learning = make_shipped("magnetic-mirror-descent", 3000);
  learning.parameters["alpha"] = {0.002};
  const auto result = converge(load_game("three-player-pennies"),
                               {.learning = learning, .batch = make_batch(8), .gap = 1e-4});
  EXPECT_EQ(result.converged.estimate, 0);
}

TEST_P(RuleHazard, SlowCycleIsNotAFixedPoint) {
  Learning learning = make_shipped("magnetic-mirror-descent", 200);
  learning.parameters = {{"alpha", {0}}, {"eta", {1e-3}}};
  const auto result =
      converge(load_game("matching-pennies"),
               {.learning = learning, .start = kInteriorStart, .batch = make_batch(), .gap = 1e-2});
  EXPECT_EQ(result.converged.estimate, 0);
}

TEST_P(RuleHazard, VolumeRejectsOtherDependenceOnTheStart) {
  for (const std::string& text :
       {kLogScores + "step: y = 0.9 * y + 0.1 * log(start)",
        std::string("state y = 0\nstrategy = softmax(y)\nstep: y = y + payoffs(strategy)"),
        std::string("state y = start\nstrategy = softmax(y)\nstep: y = y + payoffs(strategy)")}) {
    EXPECT_THAT(
        [&] { volume(load_game("siege"), {.learning = make_written(text, 2), .radius = 0.2}); },
        ThrowsMessage<InputError>(HasSubstr("begins at the start")));
  }
}

// x and log x are conjugate, so their exponents differ by a boundary term of at most eta / steps.
TEST_P(RuleHazard, ExponentOfAStrategyStateSurvivesSwitchesNearTheBoundary) {
  const Game game = make_matrix_game(2, {-0.7, 0.3, 0, 0}, MatrixKind::symmetric);
  const auto compute_exponent = [&](Learning learning) {
    learning.eta = {30};
    return lyapunov(game, {.learning = learning,
                           .start = Profile{{0.2, 0.8}, {0.2, 0.8}},
                           .batch = make_batch(),
                           .exponents = 1})
        .exponents[0]
        .mean.estimate;
  };
  constexpr int kSteps = 4000;
  const std::string step = "parameter eta = 1\nstep: x = softmax(log(x) + eta * payoffs(x))";
  EXPECT_NEAR(compute_exponent(make_written(kDirectStrategy + step, kSteps)),
              compute_exponent(make_ftrl(kSteps, 30)), 2 * 30.0 / kSteps);
}

TEST_P(RuleHazard, FlowThatBeginsAtRestFollowsALatePulse) {
  const auto run = [](const Learning& learning) {
    return get_values(
        simulate(load_game("matching-pennies"),
                 {.learning = learning, .start = kInteriorStart, .batch = make_batch()}),
        "final");
  };
  EXPECT_THAT(
      run(make_written(kLogScores + "flow: y' = (t > 50) * (t < 52) * payoffs(strategy)", 1000)),
      is_near(run(make_flow(2)), select_tolerance(1e-6, 1e-3)));
}

TEST_P(RuleHazard, DiscountKeepsAnExcludedActionExcluded) {
  const auto run = [](const Learning& learning) {
    return get_values(simulate(load_game("rock-paper-scissors"),
                               {.learning = learning,
                                .start = Profile{{0.5, 0.5, 0}, {0.2, 0.3, 0.5}},
                                .batch = make_batch()}),
                      "final");
  };
  EXPECT_THAT(run(make_written(kLogScores + "flow: y' = payoffs(strategy) - 0.1 * y", 5)),
              is_near(run({.time = 5, .discount = {0.1}}), select_tolerance(1e-6, 1e-4)));
}

TEST_P(RuleHazard, ObservationOfNanFails) {
  const Learning learning = make_written(
      kLogScores +
          "step: y = y + 100 * payoffs(strategy); observe h = dot(strategy, log(strategy))",
      50);
  EXPECT_THAT(
      [&] {
        simulate(load_game("prisoners-dilemma"), {.learning = learning, .batch = make_batch()});
      },
      ThrowsMessage<RunError>(HasSubstr("'h' of player 1 is not finite")));
}

TEST_P(RuleHazard, NanPassesThroughComparisonsAndExtrema) {
  for (const char* factor :
       {"max(r, 0)", "min(1, r)", "(r >= 0)", "where(r, 1, 2)", "max(r * uniform)",
        "best_response(r * uniform)", "project(r * uniform)"}) {
    const Learning learning = make_written(
        fmt::format("{}step: r = sqrt(100 - t); y = y + 0.001 * {} * payoffs(strategy)", kLogScores,
                    factor),
        110);
    EXPECT_THAT(
        [&] { simulate(load_game("siege"), {.learning = learning, .batch = make_batch()}); },
        ThrowsMessage<RunError>(HasSubstr("step 101")))
        << factor;
  }
}

// The true probabilities fall below 1e-308, and later recover.
TEST_P(RuleHazard, UnderflowIsReportedAsAnError) {
  const Learning learning =
      make_written(kDirectStrategy + "step: x = softmax(log(x) + 5 * payoffs(x))", 3000);
  const auto result = simulate(load_game("three-player-pennies"),
                               {.learning = learning,
                                .start = Profile{{0.8, 0.2}, {0.5, 0.5}, {0.3, 0.7}},
                                .batch = make_batch()});
  EXPECT_TRUE(result.run.accuracy->accurate_until);
}

TEST_P(RuleHazard, RegretMatchingIsIndependentOfThePayoffUnit) {
  const Game game = make_matrix_game(3, {0, -1, 3, 1, 0, -1, -3, 1, 0}, MatrixKind::zero_sum);
  const auto run = [&](double unit) {
    return get_values(
        simulate(rescale_payoffs(game, unit, 0),
                 {.learning = make_shipped("regret-matching", 30), .batch = make_batch(100)}),
        "final");
  };
  EXPECT_EQ(run(0x1p-14), run(1));
}

TEST_P(RuleHazard, F32RejectsLongRunsThatDependOnTheStepNumber) {
  if (!is_f32()) GTEST_SKIP() << "f64 has no such limit";
  EXPECT_THAT(
      [&] {
        simulate(load_game("siege"),
                 {.learning = make_shipped("fictitious-play", 1e6), .batch = make_batch()});
      },
      ThrowsMessage<InputError>(HasSubstr("--precision f64")));
}

}  // namespace
}  // namespace ludyn::test
