#include "bench/timing.hpp"

#include <cmath>
#include <utility>

namespace ludyn::benchmark {

double TimeBudget::get_repeat_seconds() const {
  constexpr double kTargetRepeatCount = 8;
  constexpr double kMaxRepeatSeconds =
      0.25;  // a probe is one launch, which must not reach a GPU's watchdog timeout
  return std::min(seconds_ / kTargetRepeatCount, kMaxRepeatSeconds);
}

std::vector<double> TimeBudget::repeat(const std::function<double()>& measure) const {
  constexpr std::size_t kMinRepeatCount = 3;
  std::vector<double> values;
  while (values.size() < kMinRepeatCount || stopwatch_.seconds() < seconds_)
    values.push_back(measure());
  return values;
}

// Below saturation, the duration does not depend on the size, so a long duration does not imply
// saturation. The size therefore grows until the duration grows with it.
std::int64_t calibrate_batch_size(const std::function<double(std::int64_t)>& time_job,
                                  std::int64_t min_size, std::int64_t max_size,
                                  double target_seconds) {
  constexpr int kGrowthFactor = 4;
  constexpr double kTimeoutFactor = 8;  // as a multiple of target_seconds
  std::int64_t size = min_size;
  double seconds = time_job(size);
  while (size < max_size && seconds < kTimeoutFactor * target_seconds) {
    size = std::min(kGrowthFactor * size, max_size);
    const double previous_seconds = std::exchange(seconds, time_job(size));
    const bool is_saturated = seconds >= 2 * previous_seconds;
    if (is_saturated && seconds >= target_seconds / kGrowthFactor) break;
  }
  // An integer multiple keeps every SIMD vector and warp full.
  const double scaled =
      static_cast<double>(size) * std::max(std::floor(target_seconds / seconds), 1.0);
  return static_cast<std::int64_t>(std::min(scaled, static_cast<double>(max_size)));
}

Spread compute_spread(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t last = values.size() - 1;
  const std::size_t trimmed_count = values.size() / 10;
  return {(values[last / 2] + values[last - last / 2]) / 2, values[trimmed_count],
          values[last - trimmed_count]};
}

}  // namespace ludyn::benchmark
