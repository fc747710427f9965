// The CPU's paths for small batches and for partial blocks must not change any bit of a result.

#include "cpu/backend.hpp"
#include "experiments/registry.hpp"
#include "support/random_case.hpp"

namespace ludyn::test {
namespace {

class CpuWorker : public testing::TestWithParam<Precision> {
 protected:
  static Batch make_batch(std::int64_t trajectory_count) {
    return {.trajectories = trajectory_count,
            .precision = GetParam(),
            .threads = 1,
            .keep_arrays = true};
  }
};
INSTANTIATE_TEST_SUITE_P(In, CpuWorker, testing::Values(Precision::f64, Precision::f32),
                         [](const auto& run) {
                           return run.param == Precision::f32 ? "f32" : "f64";
                         });

TEST_P(CpuWorker, SmallBatchOfALargeGameMatchesTheRowsOfALargeBatch) {
  Learning noisy = make_ftrl(10, 0.1);
  noisy.noise = {0.5};
  const std::vector<std::pair<std::string, Learning>> runs{
      {"30x41", make_flow(1)},
      {"17x19", make_flow(0.02, 2)},
      {"10x9x9", make_ftrl_plus(10, 0.1, 1)},
      {"18x40", make_ftrl_plus(10, 0.1, 0, 0.5)},
      {"2x250", make_ftrl(10, 0.1, 0)},
      {"1x650", make_ftrl(10, 0.1)},
      {"20x20", noisy}};
  for (const cpu::Kernels* kernels : cpu::list_supported_kernels()) {
    for (const auto& [shape, learning] : runs) {
      const auto simulate_rows = [&](std::int64_t trajectory_count) {
        return experiment::kSimulate(load_game("random:" + shape),
                                     {.learning = learning, .batch = make_batch(trajectory_count)},
                                     cpu::open_backend(1, *kernels).get())
            .arrays;
      };
      const Arrays expected = simulate_rows(17);
      for (const std::size_t trajectory_count : {1, 2, 7}) {
        const Arrays actual = simulate_rows(static_cast<std::int64_t>(trajectory_count));
        for (const char* name : {"final", "average", "regret"}) {
          EXPECT_EQ(get_row(actual.at(name), trajectory_count - 1),
                    get_row(expected.at(name), trajectory_count - 1))
              << name << " of " << trajectory_count << " in " << shape << " with " << kernels->name;
        }
      }
    }
  }
}

// A run without recorded steps has no partial block to resume.
TEST_P(CpuWorker, RecordedStepsMatchShorterRuns) {
  const std::vector<double> step_counts{1, 2, 7, 63, 64, 65, 70, 256, 258, 270};
  for (int seed = 0; seed < (is_small_run() ? 6 : 24); ++seed) {
    SCOPED_TRACE(seed);
    TestCase test_case = seed % 2 == 0 ? generate_case(seed) : generate_variant_case(seed);
    if (!test_case.learning.steps) continue;
    const auto simulate_steps = [&](double step_count, const std::vector<double>& record) {
      test_case.learning.steps = static_cast<std::int64_t>(step_count);
      Batch batch = make_batch(3);
      batch.backend = BackendChoice::cpu;
      return simulate(test_case.game,
                      {.learning = test_case.learning, .batch = batch, .record = record})
          .arrays;
    };
    const Arrays recorded = simulate_steps(step_counts.back(), step_counts);
    for (const std::size_t index : {2, 6, 9}) {
      const Arrays shorter = simulate_steps(step_counts[index], {});
      for (const auto& [path, name] : {std::pair{"path", "final"}, {"regret_path", "regret"}}) {
        const std::vector<double> expected = get_row(shorter.at(name), 2);
        EXPECT_THAT(recorded.at(path).row(2).subspan(index * expected.size(), expected.size()),
                    testing::ElementsAreArray(expected))
            << name << " after " << step_counts[index];
      }
    }
  }
}

}  // namespace
}  // namespace ludyn::test
