// Compares the CPU's JIT-compiled steps with the same formulas in generic loops.

#include <algorithm>
#include <array>
#include <cmath>

#include "cpu/backend.hpp"
#include "cpu/jit/autotuner.hpp"
#include "cpu/jit/step_cache.hpp"
#include "experiments/registry.hpp"
#include "support/random_case.hpp"

namespace ludyn::test {
namespace {

/// Expects `run(backend)` to return equal arrays with compiled and with generic steps.
template <class Run>
void expect_same_arrays(const Run& run) {
  const auto is_equal = [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b));
  };
  for (const cpu::Kernels* kernels : cpu::list_supported_kernels()) {
    if (kernels->name == std::string_view("baseline")) continue;
    const Arrays compiled = run(*cpu::open_backend(1, *kernels, cpu::Steps::compiled));
    for (const auto& [name, array] : run(*cpu::open_backend(1, *kernels, cpu::Steps::generic))) {
      EXPECT_TRUE(std::ranges::equal(compiled.at(name).values, array.values, is_equal))
          << name << " with " << kernels->name;
    }
  }
}

class CompiledSteps : public testing::TestWithParam<Precision> {
 protected:
  void SetUp() override {
    if (cpu::list_supported_kernels().front()->vector_bytes < 32)
      GTEST_SKIP() << "JIT compilation requires AVX2";
  }
  static Batch make_batch() {
    return {.trajectories = 64, .precision = GetParam(), .threads = 1, .keep_arrays = true};
  }
};
INSTANTIATE_TEST_SUITE_P(In, CompiledSteps, testing::Values(Precision::f64, Precision::f32),
                         [](const auto& run) { return std::string(get_name(run.param)); });

TEST_P(CompiledSteps, MatchGenericStepsInRandomRuns) {
  for (int seed = 0; seed < (is_small_run() ? 10 : 80); ++seed) {
    SCOPED_TRACE(seed);
    const TestCase test_case = generate_case(seed);
    expect_same_arrays([&](engine::Backend& backend) {
      if (seed % 3 > 0)
        return experiment::kSimulate(test_case.game,
                                     {.learning = test_case.learning, .batch = make_batch()},
                                     &backend)
            .arrays;
      return experiment::kRecurrence(
                 test_case.game,
                 {.learning = test_case.learning, .batch = make_batch(), .radii = {0.02}}, &backend)
          .arrays;
    });
  }
}

TEST_P(CompiledSteps, MatchGenericStepsForVariantsPopulationsAndTangents) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const TestCase test_case = generate_variant_case(seed, seed % 3 == 0);
    const Game& game = test_case.game;
    if (game.total_actions() == game.players() || game.total_actions() > 20) continue;
    const Games games = seed % 2 == 0 ? Games(game) : stack_games({game, game});
    expect_same_arrays([&](engine::Backend& backend) {
      if (seed % 3 == 0)
        return experiment::kLyapunov(games, {.learning = test_case.learning, .batch = make_batch()},
                                     &backend)
            .arrays;
      if (seed % 3 == 1)
        return experiment::kSimulate(games, {.learning = test_case.learning, .batch = make_batch()},
                                     &backend)
            .arrays;
      const double gap =
          0.2 * (test_case.learning.discount.empty() ? test_case.payoff_scale
                                                     : std::max(test_case.payoff_scale, 1.0));
      return experiment::kConverge(
                 games, {.learning = test_case.learning, .batch = make_batch(), .gap = gap},
                 &backend)
          .arrays;
    });
  }
}

// These runs are long enough to trigger loop unrolling, and their step sizes are large enough for
// the solvers' initial guesses to fail.
TEST_P(CompiledSteps, MatchGenericStepsWithUnrolledLoops) {
  const std::vector<std::pair<std::string, Learning>> runs{
      {"3x3", make_ftrl_plus(6000, 0.1, 1, 0)},     {"2x3x3", make_ftrl(6000, 0.4, 0.5)},
      {"4x3", make_ftrl_plus(6000, 0.3, 0, 1.5)},   {"11x2", make_ftrl(6000, 0.05, 1.9)},
      {"2x3", make_ftrl_plus(6000, 0.2, 0.5, 0.7)}, {"3x3", make_flow(300, 0.8)}};
  for (const auto& run : runs) {
    SCOPED_TRACE(run.first);
    expect_same_arrays([&](engine::Backend& backend) {
      return experiment::kSimulate(load_game("harmonic:" + run.first),
                                   {.learning = run.second, .batch = make_batch()}, &backend)
          .arrays;
    });
  }
}

// These runs are long enough to execute each copy count during autotuning.
TEST_P(CompiledSteps, MatchGenericStepsDuringAutotuning) {
  for (const double q : {1.0, 0.0}) {
    expect_same_arrays([&](engine::Backend& backend) {
      Batch batch = make_batch();
      batch.trajectories = 1;
      // FTRL does not converge, so it preserves any difference.
      return experiment::kSimulate(load_game("harmonic:2x3"),
                                   {.learning = make_ftrl(40000, 0.01, q), .batch = batch},
                                   &backend)
          .arrays;
    });
  }
}

TEST(Autotuner, SelectsTheLowestMedianDespiteOutliers) {
  using cpu::jit::Autotuner;
  Autotuner::Clock::time_point now;
  Autotuner autotuner(3, now);
  int candidate = 0;
  for (int window = 0; !autotuner.is_finished(); ++window) {
    ASSERT_EQ(candidate, window % 3);
    // Candidate 1 has the highest mean, and candidate 2 has the lowest minimum.
    const std::array durations = window < 9 ? std::array{20, 1000, 1} : std::array{20, 10, 30};
    now += std::chrono::microseconds(durations[candidate]);
    candidate = autotuner.end_window(now);
  }
  EXPECT_EQ(candidate, 1);
}

TEST_P(CompiledSteps, CachedStepExecutesItsTrace) {
  using cpu::jit::Op;
  cpu::jit::Trace trace(false);
  const auto x = trace.input(0, 0);
  trace.output(0, 1, trace.apply(Op::multiply_add, x, x, trace.constant(0.5)));
  alignas(32) double cells[2][4] = {{1, 2, 3, 4}};
  const void* arrays[cpu::jit::kMaxArrayCount] = {cells};
  cpu::jit::CompiledStepCache cache;
  EXPECT_EQ(cache.run(&trace, arrays), cpu::jit::CompiledStepCache::Status::not_found);
  cache.add(&trace, trace, {.vector_bytes = 32, .vectors = 1});
  EXPECT_EQ(cache.run(&trace, arrays), cpu::jit::CompiledStepCache::Status::executed);
  EXPECT_THAT(cells[1], testing::ElementsAre(1.5, 4.5, 9.5, 16.5));
}

// After one step, the average equals the start, recomputed with the working precision's exp2.
TEST(EachInstructionSet, ExponentialIsAccurateToRoundingError) {
  Array starts{{2000, 2}, {}};
  for (int k = 0; k < 2000; ++k) {
    const double weight = std::exp2(-k / 1024.0);  // its score is exact in f32
    starts.values.insert(starts.values.end(), {weight / (1 + weight), 1 / (1 + weight)});
  }
  for (const cpu::Kernels* kernels : cpu::list_supported_kernels()) {
    for (const auto& [precision, epsilon] :
         {std::pair{Precision::f32, 0x1p-23}, {Precision::f64, 0x1p-52}}) {
      const auto result =
          experiment::kSimulate(Game({2}, {0, 0}),
                                {.learning = make_ftrl(1, 1),
                                 .start = starts,
                                 .batch = {.precision = precision, .keep_arrays = true}},
                                cpu::open_backend(1, *kernels).get());
      EXPECT_THAT(get_values(result, "average"), is_near(starts.values, 1.5 * epsilon))
          << kernels->name;
    }
  }
}

}  // namespace
}  // namespace ludyn::test
