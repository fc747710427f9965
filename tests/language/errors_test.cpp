#include "language/support.hpp"

namespace ludyn::test {
namespace {

struct ErrorCase {
  std::string text, position, cause;
};

void expect_rule_error(const std::string& text, const std::string& position,
                       const std::string& cause) {
  EXPECT_THAT([&] { LearningRule::parse(text); }, throws_input_error("rule:" + position, cause))
      << text.substr(0, 200);
}

/// Concatenates `count` copies of `pattern`, in which {0} is the index of the copy.
std::string repeat_pattern(std::string_view pattern, int count) {
  std::string text;
  for (int k = 0; k < count; ++k) text += fmt::format(fmt::runtime(pattern), k);
  return text;
}

TEST(RuleErrors, ShowThePositionAndTheSourceLine) {
  EXPECT_THAT([] { LearningRule::parse(make_step_text("  x = \u2212softmx(x)\r\n"), "my.rule"); },
              testing::ThrowsMessage<InputError>(
                  testing::StrEq("my.rule:5:8: unknown name 'softmx'; did you mean 'softmax'?\n"
                                 "  at line 5, column 8:\n"
                                 "      x = \u2212softmx(x)\n"
                                 "           ^")));
}

TEST(RuleErrors, LocateErrorsInAStep) {
  const ErrorCase cases[] = {
      {"x = x ** 2", "5:7:", "a ^ b"},
      {"x += 1", "5:3:", "write x = x + ..."},
      {"x = x if a else 1", "5:7:", "where(condition, a, b)"},
      {"if a > 1:", "5:1:", "where(condition, a, b)"},
      {"x = 2 x", "5:7:", "expected an operator"},
      {"x = x +\n  a", "5:8:", "expected an expression, but found the end of the statement"},
      {"x = exp(x\nx = x", "5:8:", "no matching ')'"},
      {"x = exp(x))", "5:11:", "but found ')'"},
      {"x = 0 < x < 1", "5:11:", "cannot be chained"},
      {"x = 1e999", "5:5:", "outside the range of f64"},
      {"x = \u03B7 * x", "5:5:", "U+03B7"},
      {"x = \xFF", "5:5:", "invalid UTF-8"},
      {"x = ln(x)", "5:5:", "write log(a)"},
      {"x = X", "5:5:", "did you mean 'x'?"},
      {"x = exp", "5:5:", "'exp' is a function"},
      {"x = a(x)", "5:5:", "'a' is not a function"},
      {"x = max(x, x, x)", "5:5:", "takes 1 or 2 arguments, but is given 3"},
      {"x = u\nu = x", "5:5:", "'u' is not assigned yet"},
      {"x = x[0]", "5:7:", "the index of a sum"},
      {"x = x[b]", "5:7:", "not the index of an enclosing sum"},
      {"x = sum(b: a[b])", "5:14:", "only a vector can be indexed"},
      {"x = sum(b: b)", "5:12:", "'b' is an index"},
      {"x = sum(b: sum(b: x))", "5:16:", "already the index"},
      {"x = sum(b: payoffs(x))", "5:12:", "inside sum(b: ...)"},
      {"x = sum(b: normal())", "5:12:", "inside sum(b: ...)"},
      {"x[b] = 1", "5:2:", "an element cannot be assigned"},
      {"a = 2", "5:1:", "the parameter 'a' cannot be assigned"},
      {"t = 2", "5:1:", "the built-in name 't' cannot be assigned"},
      {"  strategy = x", "5:3:", "'strategy' cannot be assigned"},
      {"strategy = x", "5:1:", "declared twice"},
      {"x' = x", "5:1:", "a derivative requires `flow:`"},
      {"observe u = x", "5:9:", "must be a scalar"},
      {"observe u = 1\nobserve u = 2", "6:9:", "observed twice"},
      {"observe regret = 1", "5:9:", "results reserve the name 'regret'"},
      {"observe state = 1", "5:9:", "results reserve"},
      {"observe game_u = 1", "5:9:", "results reserve"},
      {"observe a = 1", "5:9:", "results reserve"},
      {"obsreve u = 1", "5:1:", "did you mean 'observe'?"},
      {"flow:", "5:1:", "already has `step:`"}};
  for (const auto& [statements, position, cause] : cases)
    expect_rule_error(make_step_text(statements), position, cause);
}

TEST(RuleErrors, LocateErrorsInAFlow) {
  const ErrorCase cases[] = {{"x = x", "4:1:", "a flow cannot assign the state 'x'"},
                             {"x' = normal()", "4:6:", "cannot call 'normal'"},
                             {"x' = 0\nx' = 1", "5:1:", "given twice"},
                             {"u' = 0", "4:1:", "only a state has a derivative"},
                             {"x' = 0\nu = x'", "5:6:", "a derivative cannot be read"}};
  for (const auto& [statements, position, cause] : cases)
    expect_rule_error("state x = start\nstrategy = x\nflow:\n" + statements, position, cause);
}

TEST(RuleErrors, LocateErrorsInDeclarations) {
  const ErrorCase cases[] = {{"parameter a = 1/3", "1:16:", "one number"},
                             {"parameter a = b", "1:15:", "expected a number"},
                             {"parameter a = 1\nstate a = 1", "2:7:", "declared twice"},
                             {"state uniform = 1", "1:7:", "a built-in name"},
                             {"state u = w\nstate w = 1", "1:11:", "only earlier states"},
                             {"state u = strategy", "1:11:", "cannot use 'strategy'"},
                             {"criterion = fixed", "1:13:", "fixed_point or nash_gap"},
                             {"eta = 0.1", "1:1:", "must follow `step:` or `flow:`"},
                             {"Step:", "1:1:", "expected `step:` or `flow:`"}};
  for (const auto& [declarations, position, cause] : cases)
    expect_rule_error(declarations + "\nstrategy = start\nstep:", position, cause);
  expect_rule_error("", "1:1:", "declares no strategy");
  expect_rule_error("strategy = start\n", "1:17:", "no `step:` or `flow:`");
  expect_rule_error("strategy = 1 / action_count\nstep:", "1:1:", "must be a vector");
  expect_rule_error("strategy = payoffs(start)\nstep:", "1:12:", "cannot call 'payoffs'");
  expect_rule_error("strategy = strategy\nstep:", "1:12:", "in terms of itself");
}

TEST(RuleLimits, AcceptEachMaximumAndRejectOneMore) {
  const std::pair<std::string, int> cases[] = {{"parameter p{} = 1\n", 32},
                                               {"state s{} = 1\n", 16},
                                               {"observe o{} = 1\n", 16},
                                               {"v = payoffs(start)\n", 16},
                                               {"v = normal()\n", 16}};
  for (const auto& [line, max_count] : cases) {
    const std::string header = "strategy = start\nstep:\n";
    parse_definition(header + repeat_pattern(line, max_count));
    expect_rule_error(header + repeat_pattern(line, max_count + 1),
                      fmt::format("{}:", max_count + 3), "limit");
  }
  // The other nodes are `start`, and x in the strategy and in the step.
  parse_definition(make_step_text("x = x" + repeat_pattern("+x", 997)));
  expect_rule_error(make_step_text("x = x" + repeat_pattern("+x", 998)), "4:1:", "limit is 1000");
  parse_definition(make_step_text("x = " + std::string(64, '(') + 'x' + std::string(64, ')')));
  expect_rule_error(make_step_text("x = sum(b: sum(c: sum(d: x)))"), "5:23:", "limit of 2");
  expect_rule_error(std::string(65, 'n'), "1:1:", "limit is 64");
}

TEST(RuleLimits, RejectLongChainsWithoutExhaustingTheStack) {
  for (const char* prefix : {"(", "-", "+", "x^", "exp("}) {
    expect_rule_error(make_step_text("x = " + repeat_pattern(prefix, 15000) + 'x'),
                      "5:", "nesting depth exceeds the limit of 64");
  }
  expect_rule_error(make_step_text("x = x" + repeat_pattern("+x", 15000)), "4:1:", "limit is 1000");
  expect_rule_error(std::string(1 << 20, '-'), "1:65537:", "limit is 65536");
}

}  // namespace
}  // namespace ludyn::test
