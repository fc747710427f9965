#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "ludyn/error.hpp"
#include "ludyn/settings.hpp"

namespace ludyn {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_time_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_time_ = Clock::now();
};

namespace engine {

/// Thread-safe progress reporting, in units of trajectories times macro steps.
class Progress {
  using Clock = std::chrono::steady_clock;

 public:
  explicit Progress(const Monitor& monitor) : monitor_(monitor) {}

  /// Creates a child that reports to `parent`, and can be cancelled independently.
  explicit Progress(Progress* parent) : monitor_(parent->monitor_), parent_(parent) {}

  void cancel() { is_cancelled_ = true; }
  void add_expected_work(double work) { total_ += work; }

  /// Throws Interrupted if the run has been stopped or cancelled.
  void throw_if_interrupted() const {
    if (is_cancelled_ || (monitor_.stop != nullptr && *monitor_.stop)) throw Interrupted();
  }

  void add(double work) {
    throw_if_interrupted();
    (parent_ != nullptr ? parent_ : this)->report(work);
  }

 private:
  static constexpr std::chrono::milliseconds kInterval{100};

  void report(double work) {
    if (!monitor_.progress) return;
    const double completed = completed_ += work;
    const std::unique_lock lock(report_mutex_, std::try_to_lock);
    if (!lock || Clock::now() < next_report_) return;
    next_report_ = Clock::now() + kInterval;
    monitor_.progress(completed < total_ ? completed / total_ : 1);
  }

  const Monitor& monitor_;
  Progress* parent_ = nullptr;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<double> total_ = 0;
  std::atomic<double> completed_ = 0;
  std::mutex report_mutex_;
  Clock::time_point next_report_{};
};

}  // namespace engine
}  // namespace ludyn
