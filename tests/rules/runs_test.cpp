// Continuations, populations, checkpoints and failures of written rules.

#include "cpu/backend.hpp"
#include "experiments/registry.hpp"
#include "rules/support.hpp"
#include "support/interrupting_backend.hpp"
#include "support/same_bits.hpp"

namespace ludyn::test {
namespace {

LUDYN_RULE_SUITE(RuleRun, WrittenRuleTest);
LUDYN_RULE_SUITE(ExtendedRuleRun, ExtendedRuleTest);

// It has a shift-free, a general, a scalar and a constant state, and depends on the step number.
constexpr const char* kStatefulText = R"(
state y = log(start)
state memory = payoffs(start)
state squares = 1
strategy = softmax(y)
step:
    v = payoffs(strategy)
    squares = squares + dot(v - memory, v - memory)
    memory = (memory + v) / 2
    y = 0.9 * y + memory / sqrt(squares + t) + 0.1 * (start + normal())
    observe welfare = dot(v, strategy)
)";

constexpr const char* kStatefulFlowText = R"(
state x = start
state memory = payoffs(start)
strategy = x
flow:
    v = payoffs(x)
    memory' = v - memory
    x' = (softmax(memory) - x) / (1 + t)
    observe welfare = dot(v, x)
)";

void expect_continuation_matches(Learning learning, const Batch& batch, double tolerance) {
  const Game game = make_offset_game("2x3");
  const auto uninterrupted = simulate(game, {.learning = learning, .batch = batch});
  if (learning.time) *learning.time /= 2;
  if (learning.steps) *learning.steps /= 2;
  const auto initial = simulate(game, {.learning = learning, .batch = batch});
  const auto continued =
      simulate(game, {.learning = learning,
                      .start = Continuation{initial.arrays, 0, initial.elapsed,
                                            initial.run.learning, initial.run.game_fingerprint},
                      .batch = batch});
  for (const char* name : {"final", "average", "regret", "welfare"})
    EXPECT_THAT(get_values(continued, name), is_near(get_values(uninterrupted, name), tolerance))
        << name;
}

TEST_P(RuleRun, ContinuationMatchesOneLongRun) {
  expect_continuation_matches(make_written(kStatefulText, 22), make_batch(3),
                              select_tolerance(1e-11, 1e-4));
}

TEST_P(ExtendedRuleRun, ContinuationOfAFlowMatchesOneLongRun) {
  expect_continuation_matches(make_written(kStatefulFlowText, 3), make_batch(2),
                              select_tolerance(1e-6, 1e-4));
}

TEST_P(ExtendedRuleRun, ContinuationKeepsTheStreamOfSampledActions) {
  Learning learning = make_written(kStatefulText, 22);
  learning.feedback = Feedback::sampled;
  expect_continuation_matches(learning, make_batch(3), select_tolerance(1e-11, 1e-4));
}

TEST_P(RuleRun, PopulationRowsMatchSingleGameRuns) {
  const SimulateOptions options{.learning = make_written(kStatefulText, 22),
                                .batch = make_batch(3)};
  const auto population = simulate(Games::family("random:2x3", 9, 7, 100), options);
  const auto single_game = simulate({*named_game("random:2x3", 9, 105), 105}, options);
  for (const char* name : {"start", "final", "regret", "welfare"}) {
    for (std::size_t row = 0; row < 3; ++row) {
      EXPECT_THAT(get_row(population.arrays.at(name), std::size_t{5} * 3 + row),
                  is_near(get_row(single_game.arrays.at(name), row), select_tolerance(1e-11, 1e-4)))
          << name;
    }
  }
}

TEST_P(RuleRun, ResumedCheckpointMatchesBitwise) {
  if (GetParam().backend == BackendChoice::reference)
    GTEST_SKIP() << "the reference cannot stop within a trajectory";
  const Game game = make_offset_game("2x3");
  SimulateOptions options{.learning = make_written(kStatefulText, 4400), .batch = make_batch(5)};
  const auto uninterrupted = simulate(game, options);
  const TempDirectory directory;
  options.batch.checkpoint = directory / "state";
  options.batch.checkpoint_every = 1e-9;  // one step block per interval
  InterruptingBackend interrupting(
      GetParam().backend == BackendChoice::cuda ? experiment::open_gpu() : cpu::open_backend(1), 2);
  EXPECT_THROW(experiment::kSimulate(game, options, &interrupting), Interrupted);
  ASSERT_TRUE(std::filesystem::exists(*options.batch.checkpoint));
  EXPECT_TRUE(have_same_bits(simulate(game, options).arrays, uninterrupted.arrays));
}

/// Only trajectory 2 has a probability above 0.85.
void expect_failure(const std::string& text, const Batch& batch, const std::string& location) {
  const Array starts{
      {4, 4}, {0.6, 0.4, 0.7, 0.3, 0.2, 0.8, 0.4, 0.6, 0.3, 0.7, 0.9, 0.1, 0.4, 0.6, 0.7, 0.3}};
  const SimulateOptions options{
      .learning = make_written(text, 10), .start = starts, .batch = batch};
  EXPECT_THAT([&] { simulate(load_game("siege"), options); },
              testing::ThrowsMessage<RunError>(
                  testing::AllOf(testing::HasSubstr("trajectory 2"), testing::HasSubstr(location))))
      << text;
}

// The strategy is invalid only before it is renormalized.
TEST_P(RuleRun, StrategyOffTheSimplexFailsTheRun) {
  expect_failure(R"(
state x = start
strategy = x
step:
    x = x * (1 + 0.01 * (t == 3) * (max(x) > 0.85))
)",
                 make_batch(), "step 3");
}

TEST_P(ExtendedRuleRun, NonFiniteStrategyFailsTheRun) {
  expect_failure(R"(
state y = log(start)
strategy = softmax(y)
step:
    y = y + start * sqrt(where(max(start) > 0.85, 6.5, 100) - t)
)",
                 make_batch(), "step 7");
}

TEST_P(ExtendedRuleRun, InvalidInitialStrategyFailsTheRun) {
  expect_failure(R"(
state x = start * (1 + (max(start) > 0.85))
strategy = x
step:
    x = softmax(x)
)",
                 make_batch(), "step 0");
}

TEST_P(ExtendedRuleRun, NonFiniteFlowFailsTheRun) {
  expect_failure(R"(
state y = log(start)
strategy = softmax(y)
flow:
    y' = start * sqrt(1000 * max(0.85 - max(start), 0) + 5 - t)
)",
                 make_batch(), "time ");
}

}  // namespace
}  // namespace ludyn::test
