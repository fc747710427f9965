// A device's peak rates, and the roofline bound that they put on a run's throughput.
#pragma once

#include "bench/timing.hpp"
#include "plan/kernel_config.hpp"
#include "plan/probes.hpp"
#include "plan/progress.hpp"

namespace ludyn::benchmark {

/// Each peak is the maximum over repetitions that take about `seconds` in total.
Peaks measure_peaks(engine::Probes& probes, Precision precision, double seconds,
                    const engine::Progress& progress);
double measure_bandwidth(engine::Probes& probes, double seconds, const engine::Progress& progress);

struct OperationCounts {
  double multiply_adds = 0, exponentials = 0, reciprocals = 0;
};

/// A lower bound on one trajectory's resource usage per step or unit of time. It omits observers,
/// initialization and measurements, and counts each iterative solve or adaptive step once.
struct ResourceUsage {
  OperationCounts operations;
  double bytes = 0;  ///< scores read from and written to the state, once per step block
};

ResourceUsage estimate_resource_usage(const engine::KernelConfig& config);

/// `device` must have peaks in this precision.
Ceiling compute_roofline(const ResourceUsage& usage, const BenchDevice& device,
                         Precision precision);

}  // namespace ludyn::benchmark
