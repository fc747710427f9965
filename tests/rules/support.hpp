// The fixture, games and rule texts that the tests of written rules share.
#pragma once

#include "language/definition.hpp"
#include "ludyn/simulate.hpp"
#include "support/targets.hpp"

namespace ludyn::test {

class WrittenRuleTest : public OnEachTarget {
 protected:
  /// Each rule compiles a CUDA kernel, so only a full run has every case on CUDA. Otherwise each
  /// precision has a different one of every `stride` cases.
  static bool is_case_selected(int index, int stride) {
    return GetParam().backend != BackendChoice::cuda || is_full_run() ||
           index % stride == (is_f32() ? 1 : 0);
  }
};

/// Its tests run on CUDA only in a full run.
class ExtendedRuleTest : public WrittenRuleTest {
 protected:
  void SetUp() override {
    if (GetParam().backend == BackendChoice::cuda && !is_full_run())
      GTEST_SKIP() << "this test runs on CUDA only if LUDYN_FULL_TESTS is set";
    WrittenRuleTest::SetUp();
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name classes
#define LUDYN_RULE_SUITE(Suite, Base) \
  class Suite : public Base {};       \
  INSTANTIATE_TEST_SUITE_P(On, Suite, list_targets(), testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

/// `horizon` is the time or the number of steps.
inline Learning make_learning(const LearningRule& rule, double horizon) {
  if (rule.definition().is_flow) return {.time = horizon, .rules = {rule}};
  return {.steps = static_cast<std::int64_t>(horizon), .rules = {rule}};
}

inline Learning make_written(const std::string& text, double horizon) {
  return make_learning(LearningRule::parse(text), horizon);
}

inline Learning make_shipped(const std::string& name, double horizon) {
  return make_learning(LearningRule::load(name), horizon);
}

/// A random game whose payoffs have a nonzero mean.
inline Game make_offset_game(const std::string& shape) {
  return rescale_payoffs(load_game("random:" + shape, 5), 1.5, 2);
}

inline Game make_matrix_game(std::size_t action_count, std::vector<double> payoffs,
                             MatrixKind kind) {
  return make_game_from_array({{action_count, action_count}, std::move(payoffs)}, {}, kind);
}

inline const Profile kInteriorStart{{0.8, 0.2}, {0.6, 0.4}};

inline constexpr const char* kFtrlText = R"(
parameter eta = 0.1
state y = scores(start)
strategy = choice(y)
step:
    y = y + eta * payoffs(strategy)
)";

inline constexpr const char* kMirrorProxText = R"(
parameter eta = 0.1
state y = scores(start)
strategy = choice(y)
step:
    y = y + eta * payoffs(choice(y + eta * payoffs(strategy)))
)";

inline constexpr const char* kScoreFlowText = R"(
state y = scores(start)
strategy = choice(y)
flow:
    y' = payoffs(strategy)
)";

inline constexpr const char* kReplicatorText = R"(
state x = start
strategy = x
flow:
    v = payoffs(x)
    x' = x * (v - dot(v, x))
)";

}  // namespace ludyn::test
