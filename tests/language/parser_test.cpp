#include "language/checksum.hpp"
#include "language/library.hpp"
#include "language/support.hpp"
#include "support/files.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;

/// The next value of x.
std::string format_update(const std::string& statements) {
  const language::Definition rule = parse_definition(make_step_text(statements));
  return format_node(rule, rule.step, rule.states[0].update);
}

TEST(RuleParser, FollowsPrecedenceAndAssociativity) {
  const std::pair<std::string, std::string> cases[] = {{"x - a - 1", "(- (- x a) 1)"},
                                                       {"x / a * 2 + 3", "(+ (* (/ x a) 2) 3)"},
                                                       {"x - (a - 1)", "(- x (- a 1))"},
                                                       {"x ^ a ^ 2", "(^ x (^ a 2))"},
                                                       {"-x ^ 2", "(* -1 (^ x 2))"},
                                                       {"x * -2 ^ 2", "(* x (* -1 (^ 2 2)))"},
                                                       {"x ^ -1 * a", "(* (^ x -1) a)"},
                                                       {"+x * - -.5e1", "(* x 5)"},
                                                       {"x + 1 < a * 2", "(< (+ x 1) (* a 2))"},
                                                       {"x > a", "(< a x)"},
                                                       {"x >= a", "(<= a x)"},
                                                       {"(x == a) != 1.", "(!= (== x a) 1)"}};
  for (const auto& [expression, expected] : cases)
    EXPECT_EQ(format_update("x = " + expression), expected) << expression;
}

TEST(RuleParser, BroadcastsScalarsAndRecognizesInnerProducts) {
  EXPECT_EQ(format_update("x = a"), "(broadcast a)");
  EXPECT_EQ(format_update("x = x / sum(a)"), "(/ x (sum (broadcast a)))");
  EXPECT_EQ(format_update("x = x / sum(a * x)"), "(/ x (sum (* a x)))");
  EXPECT_EQ(format_update("x = x / sum(x * uniform)"), "(/ x (dot x uniform))");
  EXPECT_EQ(format_update("x = max(x, max(x))"), "(max x (max x))");
}

TEST(RuleParser, ComparesANumericConditionWithZero) {
  EXPECT_EQ(format_update("x = where(x, 1, a)"), "(where (!= x 0) 1 a)");
  EXPECT_EQ(format_update("x = where((x < 1) * (a < 2), 1, a)"), "(where (* (< x 1) (< a 2)) 1 a)");
}

TEST(RuleParser, AppliesAssignmentsInOrder) {
  EXPECT_EQ(format_update("u = x + 1\nx = u * 2\nu = a\nx = x - u * strategy"),
            "(- (* (+ x 1) 2) (* a strategy))");
}

TEST(RuleParser, NumbersTheIndicesOfSumsByDepth) {
  EXPECT_EQ(format_update("x = sum(b: sum(c: (x * x[b])[c]) * x)"),
            "(sum_over#0 (* (sum_over#1 (element#1 (* x (element#0 x)))) x))");
  EXPECT_EQ(format_update("b = sum(c: x[c])\nx = x * b * sum(b: x[b])"),
            "(* (* x (sum_over#0 (element#0 x))) (sum_over#0 (element#0 x)))");
}

TEST(RuleParser, CountsEveryCallOfPayoffsInnermostFirst) {
  EXPECT_EQ(format_update("unused = payoffs(x)\nx = payoffs(payoffs(x)) - payoffs(x)"),
            "(- (payoffs#2 (payoffs#1 x)) (payoffs#3 x))");
  EXPECT_EQ(parse_definition(make_step_text("unused = payoffs(x)")).step.calls.size(), 1);
}

TEST(RuleParser, KeepsCallsOfNormalDistinctAndDropsUnusedOnes) {
  EXPECT_EQ(format_update("unused = normal()\nx = normal() - normal()"), "(- normal#0 normal#1)");
}

TEST(RuleParser, MergesIdenticalNodesAndDropsUnusedOnes) {
  const auto rule = parse_definition(make_step_text("unused = exp(a)\nx = log(x) + log(x)"));
  EXPECT_EQ(rule.step.nodes.size(), 3);
}

TEST(RuleParser, InfersVectorStatesToAFixedPoint) {
  const auto rule = parse_definition(R"(
      state p = 0
      state q = 0
      state copy = p + 1
      state count = 0
      strategy = softmax(p) * p / p
      step:
          count = count + sum(b: p[b])
          p = q
          q = payoffs(strategy)
      )");
  std::vector<bool> is_vector;
  is_vector.reserve(rule.states.size());
  for (const language::State& state : rule.states) is_vector.push_back(state.is_vector);
  EXPECT_THAT(is_vector, ElementsAre(true, true, true, false));
  EXPECT_EQ(format_node(rule, rule.initial, rule.states[2].initial), "(+ (broadcast 0) 1)");
  EXPECT_EQ(rule.states[2].update, language::kNoNode);
}

TEST(RuleParser, StoresStartAsTheLastStateOnlyIfItIsUsed) {
  EXPECT_EQ(parse_definition(make_step_text("unused = start")).states.size(), 1);
  const auto rule = parse_definition(make_step_text("x = (x + start) / 2"));
  ASSERT_EQ(rule.states.size(), 2);
  EXPECT_EQ(rule.states[1], (language::State{"start", true, 0, language::kNoNode}));
  EXPECT_EQ(parse_definition("strategy = start\nstep:").states.at(0).name, "start");
}

TEST(RuleParser, ReadsAFlowWithItsDeclarations) {
  const auto rule = parse_definition(R"(
      parameter rate = -1e-3
      state y = 0
      state clock = 0
      strategy = softmax(y)
      criterion = fixed_point
      flow:
          y' = payoffs(strategy) + rate * y
          clock' = 1
          observe height = max(y) * t
      )");
  EXPECT_TRUE(rule.is_flow && rule.has_fixed_point_criterion);
  EXPECT_THAT(rule.parameters, ElementsAre(language::Parameter{"rate", -1e-3}));
  EXPECT_EQ(format_node(rule, rule.step, rule.states[0].update),
            "(+ (payoffs#0 strategy) (* rate y))");
  EXPECT_EQ(format_node(rule, rule.step, rule.states[1].update), "1");
  EXPECT_EQ(format_node(rule, rule.step, rule.observations.at(0).value), "(* (max y) t)");
}

TEST(RuleParser, IgnoresLayoutAndTypography) {
  const LearningRule expected =
      LearningRule::parse("state x = start\nstrategy = x\nflow:\n    x' = 2 * (uniform - x)\n");
  for (const char* text :
       {"\uFEFFstate x = start\r\nstrategy = x\r\nflow:\r\n\tx' = 2 * (uniform - x)",
        "state x = start\rstrategy = x # a comment\rflow:\rx' = 2 * (uniform - x) # \u03B7\r",
        "\n   flow:\n      x' = 2 * (uniform # more\n\n - x)\n   strategy = x\n state x=start\n ",
        "state x = start; strategy = x; criterion = nash_gap; flow: x' = 2 * (uniform - x);",
        "state\u00A0x = start\nstrategy = x\nflow :\n  x\u2032 = 2 \u00D7 (uniform \u2212 x)\n"})
    EXPECT_TRUE(LearningRule::parse(text, "another name") == expected) << text;
}

TEST(RuleParser, DistinguishesRulesByEqualityAndByChecksum) {
  std::vector<LearningRule> rules;
  for (const char* statements : {"x = x + a", "x = x - a", "x = a - x", "x = x - 1", "x = x - 2",
                                 "observe u = a", "observe w = a"})
    rules.push_back(LearningRule::parse(make_step_text(statements)));
  const auto compute_checksum = [](const LearningRule& rule) {
    return language::compute_definition_checksum(rule.definition());
  };
  for (const LearningRule& first : rules) {
    for (const LearningRule& second : rules) {
      EXPECT_EQ(first == second, &first == &second);
      EXPECT_EQ(compute_checksum(first) == compute_checksum(second), &first == &second);
    }
  }
}

TEST(RuleLibrary, HoldsValidRulesWithDescriptionsAndSources) {
  std::vector<std::string_view> shipped_names;
  for (const auto& [name, text, is_built_in] : language::get_library()) {
    check_definition(LearningRule::load(name).definition());
    EXPECT_TRUE(text.starts_with("# ")) << name;
    if (is_built_in) continue;
    shipped_names.push_back(name);
    EXPECT_TRUE(text.contains("\n# Source: ")) << name;
  }
  EXPECT_THAT(shipped_names,
              testing::UnorderedElementsAre(
                  "projected-gradient", "optimistic-gradient", "extragradient", "regret-matching",
                  "regret-matching+", "predictive-regret-matching+", "fictitious-play",
                  "mutant-mwu", "mutant-mwu-reset", "magnetic-mirror-descent",
                  "adaptive-dual-averaging", "smith", "bnn", "logit"));
}

TEST(RuleLibrary, LoadsFilesAndReportsTheirPaths) {
  const TempDirectory directory;
  const LearningRule smith = LearningRule::load("smith");
  const std::string path = directory.write("copy.rule", "\uFEFF" + smith.text());
  EXPECT_TRUE(LearningRule::load(path) == smith);
  EXPECT_EQ(LearningRule::load(path).name(), path);
  const auto expect_error = [](const std::string& name, const std::string& message) {
    EXPECT_THAT([&] { LearningRule::load(name); }, throws_input_error(message));
  };
  expect_error("smiht", "did you mean 'smith'?");
  expect_error(directory / "absent.rule", "absent.rule: cannot be opened");
  expect_error(directory.write("bad.rule", "\nstate = 1"), "bad.rule:2:7: expected the name");
  expect_error(directory.write("wide.rule", {"\xFF\xFE#\0", 4}), "save the file as UTF-8");
  expect_error(directory.write("large.rule", std::string(65537, '#')), "limit for a rule is 65536");
}

}  // namespace
}  // namespace ludyn::test
