#include "bench/roofline.hpp"

#include <cmath>

#include "ludyn/math/rules/registry.hpp"

namespace ludyn::benchmark {
namespace {

/// Returns the peak rate of job(size), which returns its number of operations or bytes.
double measure_peak_rate(const std::function<double(std::int64_t)>& job, std::int64_t max_size,
                         double seconds, const engine::Progress& progress) {
  const TimeBudget budget(seconds);
  double amount = 0;
  const auto time_job = [&](std::int64_t size) {
    progress.throw_if_interrupted();
    const Stopwatch stopwatch;
    amount = job(size);
    return stopwatch.seconds();
  };
  const std::int64_t size =
      calibrate_batch_size(time_job, 1, max_size, budget.get_repeat_seconds());
  const double min_seconds = std::ranges::min(budget.repeat([&] { return time_job(size); }));
  return amount / min_seconds;
}

}  // namespace

Peaks measure_peaks(engine::Probes& probes, Precision precision, double seconds,
                    const engine::Progress& progress) {
  // Large enough to make task dispatch negligible, even under contention.
  constexpr int kRounds = 1 << 13;
  constexpr std::int64_t kMaxTaskCount = 1 << 30;
  const auto measure_peak = [&](math::Operation operation) {
    const auto job = [&](std::int64_t task_count) {
      return probes.iterate(operation, precision, task_count, kRounds).operations;
    };
    return measure_peak_rate(job, kMaxTaskCount, seconds, progress);
  };
  return {precision, measure_peak(math::Operation::multiply_add),
          measure_peak(math::Operation::exponential), measure_peak(math::Operation::reciprocal)};
}

double measure_bandwidth(engine::Probes& probes, double seconds, const engine::Progress& progress) {
  const auto job = [&](std::int64_t segment_count) {
    probes.increment_segments(segment_count);
    return 2.0 * sizeof(double) *
           static_cast<double>(segment_count * engine::Probes::kSegmentLength);
  };
  return measure_peak_rate(job, engine::Probes::kSegmentCount, seconds, progress);
}

ResourceUsage estimate_resource_usage(const engine::KernelConfig& config) {
  const math::KernelParams& params = config.params();
  const bool runge_kutta = config.rule() == math::kRungeKuttaFlow;
  // For each row of a Runge-Kutta step: its 58 weights, and two products in each slope.
  constexpr double kStageOperations = 58 + 2 * (math::kRungeKuttaStages - 1);
  const double horizon = config.spec().learning.horizon();
  const double macro_step_count = config.count_macro_steps(horizon);
  const double evaluations = math::Rules::count_field_evaluations(config.rule(), params.flags) *
                             macro_step_count *
                             (config.written() ? config.written()->count_field_evaluations() : 1);
  const double choice_evaluations = runge_kutta ? 2 * macro_step_count : evaluations;
  // A written rule's evaluations include those of its tangents.
  const int field_copy_count = config.written() ? 1 : 1 + params.tangents.direction_count;
  OperationCounts counts;
  for (int i = 0; i < params.player_count; ++i) {
    const math::PlayerParams& player = params.player[i];
    const double row_count = player.action_count - 1;
    counts.multiply_adds +=
        evaluations * field_copy_count * row_count * player.inner_size * player.outer_size;
    if (runge_kutta) counts.multiply_adds += choice_evaluations * row_count * kStageOperations;
    if (player.choice == math::kEntropy) counts.exponentials += choice_evaluations * row_count;
    if (player.choice != math::kEuclidean) counts.reciprocals += choice_evaluations;
  }
  const double block_count = std::ceil(macro_step_count / params.macro_steps_per_block);
  return {
      {counts.multiply_adds / horizon, counts.exponentials / horizon, counts.reciprocals / horizon},
      2.0 * sizeof(double) * params.total_action_count * block_count / horizon};
}

Ceiling compute_roofline(const ResourceUsage& usage, const BenchDevice& device,
                         Precision precision) {
  const Peaks& peaks = *std::ranges::find(device.peaks, precision, &Peaks::precision);
  const double products = usage.operations.multiply_adds / peaks.multiply_adds;
  const double exponentials = usage.operations.exponentials / peaks.exponentials;
  const double reciprocals = usage.operations.reciprocals / peaks.reciprocals;

  // The busy time of each hardware unit. The units run concurrently, so the busiest is the bound.
  double multiply_add = products;
  double special = 0;
  double memory = 0;
  if (device.backend == BackendChoice::cuda) {
    // The special-function unit has no f64, in which both functions are chains of multiply-adds.
    (precision == Precision::f32 ? special : multiply_add) += exponentials + reciprocals;
    memory = usage.bytes / device.bytes_per_second;
  } else {
    // An exponential is a polynomial, division has its own unit, and the states stay in cache.
    multiply_add += exponentials;
    special = reciprocals;
  }
  return std::ranges::min(
      {Ceiling{1 / multiply_add, "multiply-add"}, {1 / special, "special"}, {1 / memory, "memory"}},
      {}, &Ceiling::throughput);
}

}  // namespace ludyn::benchmark
