// Written rules under each experiment.

#include <numbers>

#include "ludyn/converge.hpp"
#include "ludyn/lyapunov.hpp"
#include "ludyn/recurrence.hpp"
#include "ludyn/section.hpp"
#include "ludyn/volume.hpp"
#include "rules/support.hpp"

namespace ludyn::test {
namespace {

LUDYN_RULE_SUITE(RuleExperiment, WrittenRuleTest);
LUDYN_RULE_SUITE(ExtendedRuleExperiment, ExtendedRuleTest);

// The map is conjugate to the tent map, so a finite-time exponent is log 2 + O(1 / steps). In f32
// a few orbits round onto the fixed point 0, which the median ignores.
TEST_P(RuleExperiment, LogisticMapHasExponentLogTwo) {
  const auto result = lyapunov(Game({2}, {1, 0}), {.learning = make_written(R"(
state x = start
state u = min(start)
strategy = x
step:
    u = 4 * u * (1 - u)
)",
                                                                            400),
                                                   .batch = make_batch(9)});
  std::vector<double> exponents = get_values(result, "exponents");
  ASSERT_EQ(exponents.size(), 9U);
  std::ranges::sort(exponents);
  EXPECT_NEAR(exponents[4], std::numbers::ln2, 0.005);
}

TEST_P(RuleExperiment, ExponentsMatchTheBuiltInRules) {
  const std::array<std::pair<Learning, const char*>, 2> rules{
      {{make_flow(5), kScoreFlowText}, {make_ftrl_plus(30, 0.1, 1), kMirrorProxText}}};
  for (int k = 0; k < std::ssize(rules); ++k) {
    if (!is_case_selected(k, 2)) continue;
    const auto compute_exponents = [](const Learning& learning) {
      return get_values(
          lyapunov(make_offset_game("2x3"), {.learning = learning, .batch = make_batch(2)}),
          "exponents");
    };
    const auto& [built_in, text] = rules[k];
    EXPECT_THAT(compute_exponents(make_written(text, built_in.horizon())),
                is_near(compute_exponents(built_in), select_tolerance(1e-6, 1e-4)))
        << text;
  }
}

// At the fixed point, the log-odds have the multipliers 1 -+ eta / 4 along and across the diagonal.
TEST_P(ExtendedRuleExperiment, SymmetricPlayHasTransverseExponents) {
  LyapunovOptions options{.learning = make_written(kFtrlText, 200),
                          .start = Profile(2, {0.3, 0.7}),
                          .batch = make_batch(),
                          .transient = 100};
  options.learning.eta = {1};
  const auto result =
      lyapunov(make_matrix_game(2, {-0.5, 0.5, 0, 0}, MatrixKind::symmetric), options);
  const double tolerance = select_tolerance(1e-9, 1e-5);
  EXPECT_THAT(get_values(result, "exponents"), is_near({std::log(0.75)}, tolerance));
  EXPECT_THAT(get_values(result, "transverse_exponents"), is_near({std::log(1.25)}, tolerance));
}

TEST_P(ExtendedRuleExperiment, ProjectionOntoAVertexHasInfiniteExponents) {
  const auto result =
      lyapunov(load_game("prisoners-dilemma"), {.learning = make_shipped("projected-gradient", 100),
                                                .start = kInteriorStart,
                                                .batch = make_batch()});
  EXPECT_THAT(get_values(result, "exponents"), testing::ElementsAre(-INFINITY, -INFINITY));
  EXPECT_EQ(result.regular.estimate, 1);
}

TEST_P(ExtendedRuleExperiment, VolumeWeightsMatchTheBuiltInRules) {
  const auto compute_log_weights = [](const Learning& learning) {
    return get_values(volume(make_offset_game("2x3"), {.learning = learning,
                                                       .batch = make_batch(4),
                                                       .radius = 0.2,
                                                       .method = VolumeMethod::jacobian}),
                      "log_weight");
  };
  const double tolerance = select_tolerance(1e-6, 1e-4);
  EXPECT_THAT(compute_log_weights(make_written(kReplicatorText, 1)),
              is_near(compute_log_weights(make_flow(1)), tolerance));
  Learning written = make_written(kMirrorProxText, 8);
  written.regularizer = {{0.5}};
  EXPECT_THAT(compute_log_weights(written),
              is_near(compute_log_weights(make_ftrl_plus(8, 0.1, 1, 0.5)), tolerance));
}

// The speed decays as exp(-rate t) or 2^-t, and is relative to that of a typical start.
TEST_P(RuleExperiment, FixedPointCriterionMeasuresTheRelativeSpeed) {
  const auto find_time = [](const std::string& block, double horizon, double gap) {
    const auto result =
        converge(load_game("prisoners-dilemma"),
                 {.learning = make_written(
                      "state x = start\nstrategy = x\ncriterion = fixed_point\n" + block, horizon),
                  .start = kInteriorStart,
                  .batch = make_batch(),
                  .gap = gap});
    EXPECT_EQ(result.criterion, Criterion::fixed_point);
    EXPECT_EQ(result.converged.estimate, 1);
    EXPECT_EQ(result.converged_pure.estimate, 0);
    EXPECT_THAT(get_values(result, "limit"), is_near({0.5, 0.5, 0.5, 0.5}, 1e-3));
    return get_values(result, "time")[0];
  };
  if (is_case_selected(0, 2)) {
    const auto make_flow_block = [](double rate) {
      return fmt::format("parameter rate = {}\nflow: x' = rate * (uniform - x)", rate);
    };
    const double time = find_time(make_flow_block(1), 20, 1e-2);
    const double tolerance = select_tolerance(1e-4, 1e-3);
    EXPECT_NEAR(find_time(make_flow_block(1), 20, 1e-3) - time, std::log(10), tolerance);
    EXPECT_NEAR(find_time(make_flow_block(1e-4), 2e5, 1e-2) * 1e-4, time, tolerance);
  }
  if (is_case_selected(1, 2)) {
    const std::string block = "step: x = (x + uniform) / 2";
    EXPECT_EQ(find_time(block, 20, 1e-2 / 8) - find_time(block, 20, 1e-2), 3);
  }
}

TEST_P(ExtendedRuleExperiment, NashGapCriterionMatchesTheBuiltInFlow) {
  const auto run = [](const Learning& learning) {
    return converge(load_game("prisoners-dilemma"),
                    {.learning = learning, .batch = make_batch(2), .gap = 1e-2});
  };
  const auto actual = run(make_written(kReplicatorText, 15));
  EXPECT_EQ(actual.converged_pure.estimate, 1);
  EXPECT_THAT(get_values(actual, "time"),
              is_near(get_values(run(make_flow(15)), "time"), select_tolerance(1e-4, 1e-3)));
}

TEST_P(RuleExperiment, ReturnsMatchTheBuiltInFlow) {
  const auto run = [](const Learning& learning) {
    return recurrence(
        load_game("matching-pennies"),
        {.learning = learning, .start = kInteriorStart, .batch = make_batch(), .radii = {0.01}});
  };
  const auto actual = run(make_written(kReplicatorText, 16));
  const auto expected = run(make_flow(16));
  EXPECT_EQ(actual.by_radius[0].returned.estimate, 1);
  EXPECT_EQ(get_values(actual, "returns"), get_values(expected, "returns"));
  EXPECT_THAT(get_values(actual, "first_return"),
              is_near(get_values(expected, "first_return"), select_tolerance(1e-5, 1e-4)));
}

// p (1 - p) q (1 - q) is conserved, so p (1 - p) = 4 * 0.16 * 0.24 wherever q = 1 / 2.
TEST_P(RuleExperiment, SectionLiesOnTheConservedOrbit) {
  const auto run = [](const Learning& learning) {
    return section(load_game("matching-pennies"), {.learning = learning,
                                                   .start = kInteriorStart,
                                                   .batch = make_batch(),
                                                   .plane = {{0, 0}, {1, 0}},
                                                   .level = 0.5,
                                                   .crossings = 2});
  };
  const auto actual = run(make_written(kReplicatorText, 30));
  const double p = 0.5 - std::sqrt(0.25 - 4 * 0.16 * 0.24);
  const double tolerance = select_tolerance(1e-5, 1e-4);
  EXPECT_THAT(get_values(actual, "points"),
              is_near({p, 1 - p, 0.5, 0.5, p, 1 - p, 0.5, 0.5}, tolerance));
  EXPECT_THAT(get_values(actual, "times"),
              is_near(get_values(run(make_flow(30)), "times"), tolerance));
}

}  // namespace
}  // namespace ludyn::test
