#include "bench/bench.hpp"

#include <deque>
#include <fstream>

#include "bench/checked_batch.hpp"
#include "bench/cpu_probes.hpp"
#include "bench/roofline.hpp"
#include "bench/workloads.hpp"
#include "cpu/backend.hpp"
#include "experiments/converge/basin_consumer.hpp"
#include "plan/cuda_module.hpp"
#include "settings/resolve.hpp"
#include "support/parallel.hpp"

namespace ludyn {
namespace benchmark {
namespace {

constexpr double kProbeTimeFraction = 0.08;
constexpr double kSecondsForFullHorizons = 10;
constexpr std::int64_t kMinTrajectoryCount = 32;

/// Compiles, validates and times one row of the report.
class Measurement {
 public:
  Measurement(const Workload& workload, Precision precision, engine::Backend& backend,
              const Monitor& monitor)
      : backend_(backend),
        stop_monitor_{.stop = monitor.stop},
        workload_(workload, precision),
        config_(*workload_.config) {
    row_.work = workload.name;
    row_.game = workload.game;
    row_.precision = precision;
    row_.backend = backend.kind();
    row_.unit = config_.spec().is_flow() ? "time" : "steps";
    row_.horizon = workload.horizon;
    row_.limit = compute_error_limit(config_.spec());
  }

  /// The back end caches the kernel, so later runs do not compile it.
  void compile() {
    const Stopwatch stopwatch;
    backend_.prepare(config_, *workload_.output_layout, 1);
    row_.compile_seconds = stopwatch.seconds();
  }

  BenchRow measure(const BenchDevice& device, const TimeBudget& budget, int threads) {
    row_.ceiling = compute_roofline(estimate_resource_usage(config_), device, row_.precision);
    try {
      check_and_time(budget, threads);
    } catch (const Interrupted&) {
      throw;
    } catch (const RunError& error) {
      row_.failure = error.what();
    }
    return row_;
  }

  BackendChoice get_backend() const { return row_.backend; }

 private:
  struct TimedResult {
    engine::BatchResult batch_result;
    double seconds;
  };

  TimedResult run_timed(engine::Range range) const {
    engine::Progress progress(stop_monitor_);
    const Stopwatch stopwatch;
    engine::OutputLayout output_layout = *workload_.output_layout;
    std::optional<experiment::BasinConsumer> basins;
    if (config_.spec().observes(math::kConvergence))
      basins.emplace(config_, output_layout, range.count, Statistics{});
    engine::BatchResult batch_result = engine::run_batch(
        backend_, experiment::make_batch_spec(config_, output_layout, range), progress);
    if (basins) basins->finish_case();
    const double seconds = stopwatch.seconds() - batch_result.preparation_seconds;
    return {std::move(batch_result), seconds};
  }

  void check_and_time(const TimeBudget& budget, int threads) {
    row_.trajectories = calibrate_batch_size(
        [&](std::int64_t size) { return run_timed({0, size}).seconds; }, kMinTrajectoryCount,
        CheckedBatch::get_max_trajectory_count(workload_), budget.get_repeat_seconds());
    const CheckedBatch batch(backend_, workload_, row_.trajectories, threads, stop_monitor_);
    row_.error = batch.get_error();
    const std::vector<double> rates = budget.repeat([&] {
      const TimedResult timed = run_timed(batch.get_range());
      batch.check_statistics(timed.batch_result);
      return static_cast<double>(row_.trajectories) * row_.horizon / timed.seconds;
    });
    row_.repeats = static_cast<int>(rates.size());
    row_.throughput = compute_spread(rates);
  }

  engine::Backend& backend_;
  Monitor stop_monitor_;
  PreparedWorkload workload_;
  const engine::KernelConfig& config_;
  BenchRow row_;
};

// The CUDA runtime reports only the driver's API version; the release is the kernel module's.
std::string describe_driver(const Gpu& gpu) {
  std::string release;
  std::ifstream("/sys/module/nvidia/version") >> release;
  return fmt::format("{}for CUDA {}.{}", release.empty() ? "" : release + " ",
                     gpu.driver_version / 1000, gpu.driver_version % 1000 / 10);
}

BenchDevice probe_device(const engine::Backend& backend, const std::vector<Precision>& precisions,
                         int threads, double seconds, const engine::Progress& progress) {
  const double seconds_per_probe = seconds / static_cast<double>(3 * precisions.size() + 1);
  const auto gpu =
      backend.kind() == BackendChoice::cuda ? std::optional(devices().gpus.front()) : std::nullopt;
  const auto probes = gpu ? engine::load_cuda_module().open_probes(*gpu)
                          : cpu::open_probes(threads, cpu::select_kernels());
  BenchDevice device{backend.kind(),
                     backend.get_device_name(),
                     gpu ? describe_driver(*gpu) : "",
                     measure_bandwidth(*probes, seconds_per_probe, progress),
                     {}};
  for (const Precision precision : precisions)
    device.peaks.push_back(measure_peaks(*probes, precision, seconds_per_probe, progress));
  return device;
}

int resolve_thread_count(const BenchOptions& options) {
  return *resolve(Batch{.threads = options.threads}).threads;
}

}  // namespace

BenchResult run_workloads(const BenchOptions& options, const experiment::Backends& backends) {
  const Stopwatch total_stopwatch;
  BenchResult result;
  result.version = version();
  result.cpu = get_cpu_name();
  result.threads = resolve_thread_count(options);
  std::vector<Precision> precisions{Precision::f32, Precision::f64};
  if (options.precision) precisions = {*options.precision};

  std::deque<Measurement> measurements;
  for (const Workload& workload :
       list_workloads(std::min(options.seconds / kSecondsForFullHorizons, 1.0))) {
    for (const Precision precision : precisions) {
      for (const auto& backend : backends)
        measurements.emplace_back(workload, precision, *backend, options.monitor);
    }
  }
  engine::Progress progress(options.monitor);
  parallel_for(std::ssize(measurements), result.threads, [&](std::int64_t k, int) {
    progress.throw_if_interrupted();
    measurements[k].compile();
  });

  const Stopwatch measurement_stopwatch;
  const auto row_count = static_cast<double>(measurements.size());
  const double rows_per_probe =
      kProbeTimeFraction * row_count / static_cast<double>(backends.size());
  progress.add_expected_work((1 + kProbeTimeFraction) * row_count);
  for (const auto& backend : backends) {
    result.devices.push_back(probe_device(*backend, precisions, result.threads,
                                          options.seconds * rows_per_probe / row_count, progress));
    progress.add(rows_per_probe);
  }
  for (Measurement& measurement : measurements) {
    // The remaining time is divided among the remaining rows.
    const double remaining_row_count = row_count - static_cast<double>(result.rows.size());
    const TimeBudget budget((options.seconds - measurement_stopwatch.seconds()) /
                            remaining_row_count);
    const auto device =
        std::ranges::find(result.devices, measurement.get_backend(), &BenchDevice::backend);
    result.rows.push_back(measurement.measure(*device, budget, result.threads));
    progress.add(1);
  }
  result.seconds = total_stopwatch.seconds();
  return result;
}

}  // namespace benchmark

BenchResult bench(const BenchOptions& options) {
  constexpr double kMinSeconds = 0.01;
  constexpr double kMaxSeconds = 86400;
  require(options.seconds >= kMinSeconds && options.seconds <= kMaxSeconds,
          "--seconds is {}, but must be from {} to {}", options.seconds, kMinSeconds, kMaxSeconds);
  const auto [backends, why_no_gpu] = experiment::open_tested_backends(
      options.backend, benchmark::resolve_thread_count(options), "bench");
  BenchResult result = benchmark::run_workloads(options, backends);
  result.why_no_gpu = why_no_gpu;
  return result;
}

}  // namespace ludyn
