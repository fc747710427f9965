// Rules whose results have a closed form.

#include <numeric>

#include "rules/support.hpp"

namespace ludyn::test {
namespace {

class RuleSemantics : public ExtendedRuleTest {
 protected:
  static SimulateResult simulate_pennies(const Learning& learning) {
    return simulate(rescale_payoffs(load_game("matching-pennies"), 1, 3),
                    {.learning = learning, .start = kInteriorStart, .batch = make_batch()});
  }

  /// softmax(factor start).
  static std::vector<double> compute_scaled_softmax(double factor) {
    return {logistic(0.6 * factor), logistic(-0.6 * factor), logistic(0.2 * factor),
            logistic(-0.2 * factor)};
  }
};
INSTANTIATE_TEST_SUITE_P(On, RuleSemantics, list_targets(), testing::PrintToStringParamName());

TEST_P(RuleSemantics, ObservationsAreTimeAveragesInTheUnitsOfTheGame) {
  for (const std::string block : {"step", "flow"}) {
    const auto result =
        simulate_pennies(make_written("state x = start\nstrategy = x\n" + block + R"(:
    observe welfare = dot(payoffs(x), x)
    observe squared_time = t ^ 2
)" + (block == "step" ? "    x = x\n" : "    x' = 0\n"),
                                      6));
    const double tolerance = select_tolerance(1e-9, 1e-5);
    EXPECT_THAT(get_values(result, "welfare"), is_near({3 + 0.6 * 0.2, 3 - 0.6 * 0.2}, tolerance));
    const double expected = block == "step" ? 7 * 13 / 6.0 : 12;
    EXPECT_THAT(get_values(result, "squared_time"), is_near({expected, expected}, 10 * tolerance));
  }
}

TEST_P(RuleSemantics, StepNumberStartsAtOneAndIsTheNextInTheStrategy) {
  const auto result = simulate_pennies(make_written(R"(
state y = t * start
strategy = softmax(y / t)
step:
    y = y + t * start
)",
                                                    5));
  EXPECT_THAT(get_values(result, "final"),
              is_near(compute_scaled_softmax((1 + 15) / 6.0), select_tolerance(1e-14, 1e-6)));
}

TEST_P(RuleSemantics, FlowIntegratesATimeDependentKink) {
  const auto result = simulate_pennies(make_written(R"(
state y = 0 * start
strategy = softmax(y)
flow:
    y' = abs(cos(t)) * start
)",
                                                    3));
  EXPECT_THAT(get_values(result, "final"),
              is_near(compute_scaled_softmax(2 - std::sin(3)), select_tolerance(1e-7, 1e-5)));
}

TEST_P(RuleSemantics, AssignmentsTakeEffectAtOnceButTheStrategyDoesNot) {
  const auto result = simulate_pennies(make_written(R"(
state x = start
strategy = x
step:
    x = (x + uniform) / 2
    observe change = sum(abs(x - strategy))
)",
                                                    2));
  EXPECT_THAT(get_values(result, "change"), is_near({0.225, 0.075}, select_tolerance(1e-14, 1e-6)));
}

TEST_P(RuleSemantics, AverageCountsTheLastCallEvenIfItIsUnused) {
  const auto result = simulate_pennies(make_shipped("fictitious-play", 9));
  std::vector<double> expected = flatten(kInteriorStart);
  for (std::size_t k = 0; k < expected.size(); ++k)
    expected[k] = (expected[k] + 9 * get_values(result, "average")[k]) / 10;
  EXPECT_THAT(get_values(result, "final"), is_near(expected, select_tolerance(1e-14, 1e-6)));
}

TEST_P(RuleSemantics, PlayerWithoutCallsPlaysItsStrategy) {
  Learning learning = make_written(kFtrlText, 5);
  learning.rules.push_back(
      LearningRule::parse("state x = start\nstrategy = x\nstep:\n    x = x\n"));
  const auto result = simulate_pennies(learning);
  const double p = logistic(std::log(4) + 5 * 0.1 * 0.4);
  EXPECT_THAT(get_values(result, "final"),
              is_near({p, 1 - p, 0.6, 0.4}, select_tolerance(1e-14, 1e-6)));
  EXPECT_NEAR(get_values(result, "average")[2], 0.6, select_tolerance(1e-14, 1e-6));
}

// In a zero-sum game the Nash gap decays as exp(-t) (Hofbauer and Sorin 2006). Near the equilibrium
// the switches are too frequent to resolve, and the run must still end there.
TEST_P(RuleSemantics, BestResponseFlowConvergesInMatchingPennies) {
  const auto compute_gap = [](const Profile& start, double time) {
    const Learning learning = make_written(
        "state x = start\nstrategy = x\nflow:\n    x' = best_response(payoffs(x)) - x\n", time);
    const auto result = simulate(load_game("matching-pennies"),
                                 {.learning = learning, .start = start, .batch = make_batch()});
    return get_values(result, "nash_gap")[0];
  };
  EXPECT_NEAR(compute_gap(kInteriorStart, 2), 0.8 * std::exp(-2), select_tolerance(1e-6, 1e-4));
  EXPECT_LT(compute_gap({{0.5001, 0.4999}, {0.5002, 0.4998}},
                        static_cast<double>(select_horizon(200, 3)) / 10),
            1e-2);
}

// The log-odds of the dominated action fall linearly, to e^-60.
TEST_P(RuleSemantics, FlowKeepsTinyProbabilitiesAccurate) {
  const auto result = simulate(Game({2}, {1, 0}), {.learning = make_written(kReplicatorText, 60),
                                                   .start = Profile{{0.5, 0.5}},
                                                   .batch = make_batch()});
  EXPECT_NEAR(std::log(get_values(result, "final")[1]), -60, select_tolerance(1e-5, 1e-3));
}

TEST_P(RuleSemantics, NormalVariatesAreStandardAndIndependent) {
  constexpr int kStepCount = 50;
  const std::int64_t trajectory_count = select_batch_size(2000, 40);
  const auto result = simulate(load_game("random:2x2"), {.learning = make_written(R"(
state x = start
state previous = normal()
strategy = x
step:
    z = normal()
    observe first_moment = sum(z) / 2
    observe second_moment = dot(z, z) / 2
    observe fourth_moment = sum(z ^ 4) / 2
    observe across_calls = dot(z, normal()) / 2
    observe across_steps = dot(z, previous) / 2
    observe across_actions = (sum(z) ^ 2 - dot(z, z)) / 2
    previous = z
)",
                                                                                  kStepCount),
                                                         .batch = make_batch(trajectory_count)});
  const auto expect_mean = [&](const std::string& name, double mean, double variance) {
    const std::vector<double> values = get_values(result, name);
    const auto count = static_cast<double>(values.size());
    EXPECT_NEAR(std::reduce(values.begin(), values.end()) / count, mean,
                4.5 * std::sqrt(variance / (count * kStepCount)))
        << name;
  };
  expect_mean("first_moment", 0, 0.5);
  expect_mean("second_moment", 1, 1);
  expect_mean("fourth_moment", 3, 48);
  expect_mean("across_calls", 0, 0.5);
  expect_mean("across_steps", 0, 0.5);
  expect_mean("across_actions", 0, 1);
  EXPECT_NE(get_values(result, "first_moment")[0], get_values(result, "first_moment")[1]);
}

}  // namespace
}  // namespace ludyn::test
