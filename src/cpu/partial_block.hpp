#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ludyn::cpu {

/// Memoizes the steps of a partial block. Each sample time inside a block reruns it from its start,
/// so a run skips the steps of the previous one, and restores the working state that they produced.
/// This requires that the steps change only the working state, which nothing else changes after the
/// last step, and that a longer run repeats the steps of a shorter one.
class PartialBlock {
 public:
  /// Begins a run from macro step `first_step`. Returns whether it has steps to skip.
  bool begin_run(std::int64_t first_step);
  /// Called before each step, with the working state's memory. Returns whether to skip the step.
  bool try_skip_step(void* state_begin, void* state_end);
  /// Saves the working state, after a run that ended inside its first block.
  void save_state();
  void clear();

 private:
  std::int64_t first_step_ = 0;
  std::int64_t step_count_ = 0;
  std::int64_t saved_step_count_ = 0;
  std::span<std::byte> state_;
  std::vector<std::byte> saved_state_;
};

}  // namespace ludyn::cpu
