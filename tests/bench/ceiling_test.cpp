#include "bench/roofline.hpp"

#include <cmath>

#include "bench/cpu_probes.hpp"
#include "bench/workloads.hpp"
#include "cpu/backend.hpp"
#include "plan/cuda_module.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

using math::Operation;
using testing::DoubleEq;
using testing::FieldsAre;

// The closed-form values detect a probe that skips an iteration or a dependency chain.
void expect_all_iterations_run(engine::Probes& probes) {
  constexpr double x = engine::Probes::kInitialValue;
  for (const auto& [precision, tolerance] :
       {std::pair{Precision::f64, 1e-14}, {Precision::f32, 2e-6}}) {
    const auto iterate = [&](Operation operation, int iteration_count) {
      return probes.iterate(operation, precision, 3, iteration_count).value;
    };
    EXPECT_NEAR(iterate(Operation::multiply_add, 9), 1 + (x - 1) * std::pow(0.75, 9), tolerance);
    EXPECT_NEAR(iterate(Operation::exponential, 3), std::exp2(-std::exp2(-std::exp2(-x))),
                tolerance);
    EXPECT_NEAR(iterate(Operation::reciprocal, 3), (2 + x) / (3 + 2 * x), tolerance);
  }
  EXPECT_EQ(probes.increment_segments(2), 1);
  EXPECT_EQ(probes.increment_segments(1), 2);
  EXPECT_EQ(probes.increment_segments(3), 1);
}

TEST(Probes, RunAllIterationsOnEachInstructionSet) {
  for (const cpu::Kernels* kernels : cpu::list_supported_kernels()) {
    SCOPED_TRACE(kernels->name);
    const auto probes = cpu::open_probes(2, *kernels);
    expect_all_iterations_run(*probes);
    // 5 tasks of 7 iterations on 12 vectors.
    EXPECT_EQ(probes->iterate(Operation::multiply_add, Precision::f32, 5, 7).operations,
              5 * 7 * 12 * kernels->vector_bytes / 4);
  }
}

class CudaProbes : public testing::Test {
  void SetUp() override { skip_without_gpu(); }
};

TEST_F(CudaProbes, RunAllIterations) {
  expect_all_iterations_run(*engine::load_cuda_module().open_probes(devices().gpus.front()));
}

TEST(Roofline, SumsOperationsThatShareAnExecutionUnit) {
  const auto compute_bound = [](BackendChoice backend, Precision precision,
                                benchmark::ResourceUsage usage) {
    const BenchDevice device{
        backend, "", "", 10, {{Precision::f32, 100, 20, 10}, {Precision::f64, 50, 5, 2}}};
    return compute_roofline(usage, device, precision);
  };
  using enum BackendChoice;
  using enum Precision;
  // In f32 these take 3, 2 and 2 seconds; in f64, 6, 8 and 10.
  const benchmark::OperationCounts operations{300, 40, 20};
  EXPECT_THAT(compute_bound(cuda, f32, {operations, 10}), FieldsAre(DoubleEq(1. / 4), "special"));
  EXPECT_THAT(compute_bound(cuda, f32, {{700, 40, 20}, 10}),
              FieldsAre(DoubleEq(1. / 7), "multiply-add"));
  EXPECT_THAT(compute_bound(cuda, f32, {operations, 90}), FieldsAre(DoubleEq(1. / 9), "memory"));
  EXPECT_THAT(compute_bound(cuda, f64, {operations, 10}),
              FieldsAre(DoubleEq(1. / 24), "multiply-add"));
  EXPECT_THAT(compute_bound(cpu, f32, {operations, 90}),
              FieldsAre(DoubleEq(1. / 5), "multiply-add"));
  EXPECT_THAT(compute_bound(cpu, f64, {{300, 40, 60}, 10}),
              FieldsAre(DoubleEq(1. / 30), "special"));
}

TEST(Roofline, CountsTheOperationsOfOneStep) {
  const benchmark::PreparedWorkload workload({"ftrl+", "harmonic:3x5", 4096}, Precision::f64);
  const engine::KernelConfig& config = *workload.config;
  const benchmark::ResourceUsage usage = benchmark::estimate_resource_usage(config);
  // Each of two evaluations needs an exponential for every action but one of each player.
  EXPECT_DOUBLE_EQ(usage.operations.exponentials, 2 * (2 + 4));
  EXPECT_DOUBLE_EQ(usage.bytes * config.params().macro_steps_per_block, 2 * 8 * (3 + 5));
}

}  // namespace
}  // namespace ludyn::test
