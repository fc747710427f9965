#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace ludyn::cpu::jit {

/// Selects the fastest of several interchangeable routines, by timing windows of consecutive calls
/// to each in turn. Medians discard the windows that were preempted or that included other work.
class Autotuner {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr int kCallsPerWindow = 64;
  static constexpr int kWindowsPerCandidate = 31;

  Autotuner(int candidate_count, Clock::time_point now)
      : durations_(candidate_count), window_start_(now) {}

  /// Ends a window, and returns the candidate for the next one, or the fastest if `is_finished`.
  int end_window(Clock::time_point now) {
    durations_[window_count_++ % durations_.size()].push_back(now - window_start_);
    window_start_ = now;
    if (!is_finished()) return static_cast<int>(window_count_ % durations_.size());
    for (auto& durations : durations_) std::ranges::sort(durations);
    const auto get_median = [](const auto& sorted) { return sorted[kWindowsPerCandidate / 2]; };
    return static_cast<int>(std::ranges::min_element(durations_, {}, get_median) -
                            durations_.begin());
  }

  bool is_finished() const { return window_count_ == kWindowsPerCandidate * durations_.size(); }

 private:
  std::vector<std::vector<Clock::duration>> durations_;  // per candidate
  std::size_t window_count_ = 0;
  Clock::time_point window_start_;
};

}  // namespace ludyn::cpu::jit
