// Timing, batch size calibration, and statistics of repeated measurements.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "ludyn/bench.hpp"
#include "plan/progress.hpp"

namespace ludyn::benchmark {

/// The time allowed for one measurement from construction on, including calibration and checks.
class TimeBudget {
 public:
  explicit TimeBudget(double seconds) : seconds_(seconds) {}

  /// The target duration of one repetition.
  double get_repeat_seconds() const;
  /// Collects measure() at least three times, and until the budget is exhausted.
  std::vector<double> repeat(const std::function<double()>& measure) const;

 private:
  double seconds_;
  Stopwatch stopwatch_;
};

/// Returns a size from `min_size` to `max_size` at which time_job(size) is about `target_seconds`,
/// or a larger size if that one would not saturate the device.
std::int64_t calibrate_batch_size(const std::function<double(std::int64_t)>& time_job,
                                  std::int64_t min_size, std::int64_t max_size,
                                  double target_seconds);

Spread compute_spread(std::vector<double> values);

}  // namespace ludyn::benchmark
