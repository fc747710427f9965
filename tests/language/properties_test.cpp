#include "language/properties.hpp"

#include "language/support.hpp"

namespace ludyn::test {
namespace {

using language::StateKind;

std::vector<std::string> format_branches(const language::Definition& rule) {
  std::vector<std::string> branches;
  for (const language::NodeId id : language::find_branches(rule.step))
    branches.push_back(format_node(rule, rule.step, id));
  return branches;
}

TEST(ShiftAnalysis, ClassifiesTheShippedRules) {
  using enum StateKind;
  const std::tuple<const char*, std::vector<StateKind>, std::vector<bool>> cases[] = {
      {"extragradient", {simplex}, {true, true}},
      {"optimistic-gradient", {simplex, shift_free}, {true}},
      {"predictive-regret-matching+", {simplex, general}, {true}},
      {"fictitious-play", {simplex}, {true, true}},
      {"magnetic-mirror-descent", {shift_free}, {true}},
      // The norm of signal - forecast depends on the offsets of both.
      {"adaptive-dual-averaging", {shift_free, general, scalar}, {false}},
      {"smith", {simplex}, {true}},
      {"bnn", {simplex}, {true}},
      {"q-learning", {shift_free}, {true}}};
  for (const auto& [name, states, calls] : cases) {
    const auto analysis = language::analyze_shifts(LearningRule::load(name).definition());
    EXPECT_EQ(analysis.states, states) << name;
    EXPECT_EQ(analysis.is_step_call_shift_free, calls) << name;
  }
}

TEST(ShiftAnalysis, DetectsWhetherThePayoffOffsetMatters) {
  const std::pair<std::string, bool> cases[] = {
      {"x = softmax(a * t * v)", true},
      {"x = normalize(exp(v - max(v)))", true},
      {"x = normalize(v >= dot(v, x))", true},
      {"x = softmax(where(t > 1, v, 0))", true},
      {"x = softmax(x * v)", false},
      {"x = softmax(v / x)", false},
      {"x = softmax(x * max(v))", false},
      {"x = softmax(v * max(v))", false},
      {"x = softmax(1 / v)", false},
      {"x = softmax(max(v, 0))", false},
      {"x = softmax(where(x > 0.5, v, 0))", false},
      {"x = normalize(v)", false},
      {"x = normalize(v > 0)", false},
      {"x = normalize(a * v > t * v)", false},
      {"x = normalize(exp(v - dot(v, x + x)))", false},
      {"x = normalize(abs(a * v - t * v))", false},
      {"x = normalize(abs(v - sum(v)))", false},
      {"x = softmax(sum(b: v[b] * x))", false},
      {"x = softmax(payoffs(v))", false},
      {"x = softmax(v - payoffs(x)) * (v == payoffs(x))", false},
      {"observe welfare = dot(v, x)", false}};
  for (const auto& [statements, is_shift_free] : cases) {
    const auto rule = parse_definition(make_step_text("v = payoffs(x)\n" + statements));
    EXPECT_EQ(language::analyze_shifts(rule).is_step_call_shift_free[0], is_shift_free)
        << statements;
  }
}

TEST(ShiftAnalysis, FollowsAShiftThroughOtherStates) {
  const auto analyze_with = [](const std::string& statement) {
    return language::analyze_shifts(parse_definition(
        "state y = payoffs(start)\nstate z = 0\nstate w = 0\nstrategy = softmax(y)\nstep:\n"
        "y = y + payoffs(strategy)\nold = w\nw = z\nz = y\n" +
        statement));
  };
  const auto unobserved = analyze_with("observe top = max(softmax(z + old))");
  EXPECT_THAT(unobserved.states, testing::Each(StateKind::shift_free));
  EXPECT_TRUE(unobserved.is_initial_call_shift_free.at(0));
  // Nothing reads w, so it exists to be reported, with its shift.
  EXPECT_THAT(analyze_with("").states, testing::Each(StateKind::general));
  const auto observed = analyze_with("observe height = max(w)");
  EXPECT_EQ(observed.states[0], StateKind::general);
  EXPECT_EQ(observed.states[1], StateKind::general);
  EXPECT_FALSE(observed.is_initial_call_shift_free.at(0));
  EXPECT_FALSE(observed.is_step_call_shift_free.at(0));
}

TEST(RuleBranches, AreTheJumpsOrTheSumsThatContainThem) {
  const auto format_step_branches = [](const std::string& statements) {
    return format_branches(parse_definition(make_step_text(statements)));
  };
  EXPECT_THAT(format_branches(LearningRule::load("smith").definition()), testing::IsEmpty());
  EXPECT_THAT(format_branches(LearningRule::load("fictitious-play").definition()),
              testing::ElementsAre("(best_response (payoffs#0 x))"));
  EXPECT_THAT(format_step_branches("x = normalize(x < a)"),
              testing::ElementsAre("(< x a)", "(normalize (< x a))"));
  EXPECT_THAT(format_step_branches("x = where(x - a, x, 0)"),
              testing::ElementsAre("(!= (- x a) 0)"));
  EXPECT_THAT(format_step_branches("x = x * sum(b: sum(c: x[b] < x[c]))"),
              testing::ElementsAre("(sum_over#0 (sum_over#1 (< (element#0 x) (element#1 x))))"));
}

}  // namespace
}  // namespace ludyn::test
