#pragma once

#include <cstdint>

#include "ludyn/math/kernel/probe_chains.hpp"
#include "ludyn/settings.hpp"

namespace ludyn::engine {

/// Microbenchmarks of a device's peak arithmetic rate and memory bandwidth. The caller times them,
/// and selects enough tasks or segments to saturate the device.
class Probes {
 public:
  static constexpr double kInitialValue = 1.7;
  static constexpr std::int64_t kSegmentLength = 1 << 17;
  /// 512 MiB in total, which exceeds every cache.
  static constexpr std::int64_t kSegmentCount = 512;

  struct IterationResult {
    double operations;
    double value;  ///< the final iterate from kInitialValue
  };

  virtual ~Probes() = default;

  /// Runs independent tasks, each of which applies `operation` to many values `round_count` times.
  virtual IterationResult iterate(math::Operation operation, Precision precision,
                                  std::int64_t task_count, int round_count) = 0;

  /// Increments every f64 in the first segments, which are initially 0. Returns the last value.
  virtual double increment_segments(std::int64_t segment_count) = 0;
};

}  // namespace ludyn::engine
