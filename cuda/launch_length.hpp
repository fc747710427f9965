#pragma once

#include <algorithm>
#include <cstdint>

namespace ludyn::cuda {

/// Adapts the number of step blocks per kernel launch, so that a launch takes about kTargetSeconds.
class LaunchLength {
 public:
  static constexpr double kTargetSeconds = 0.05;

  /// A block's time grows at most in proportion to the trajectory count. So a length that was
  /// measured on fewer trajectories, such as a chunk's last unfinished ones, is scaled down.
  std::int64_t get_block_count(std::int64_t trajectory_count) const {
    const double scale = std::min(1.0, measured_count_ / static_cast<double>(trajectory_count));
    return static_cast<std::int64_t>(std::max(1.0, block_count_ * scale));
  }

  /// A truncated launch that met the target gives no information about longer ones.
  void record_launch(std::int64_t trajectory_count, std::int64_t block_count, double seconds) {
    if (block_count < get_block_count(trajectory_count) && seconds <= kTargetSeconds) return;
    constexpr double kMaxGrowth = 8;
    block_count_ =
        std::min(kTargetSeconds / seconds, kMaxGrowth) * static_cast<double>(block_count);
    measured_count_ = static_cast<double>(trajectory_count);
  }

 private:
  double block_count_ = 1;
  double measured_count_ = 1;
};

}  // namespace ludyn::cuda
