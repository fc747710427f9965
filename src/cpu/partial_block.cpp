#include "cpu/partial_block.hpp"

#include <algorithm>
#include <utility>

namespace ludyn::cpu {

bool PartialBlock::begin_run(std::int64_t first_step) {
  if (std::exchange(first_step_, first_step) != first_step) clear();
  step_count_ = 0;
  return saved_step_count_ > 0;
}

bool PartialBlock::try_skip_step(void* state_begin, void* state_end) {
  state_ = {static_cast<std::byte*>(state_begin), static_cast<std::byte*>(state_end)};
  if (++step_count_ == saved_step_count_) std::ranges::copy(saved_state_, state_.begin());
  return step_count_ <= saved_step_count_;
}

void PartialBlock::save_state() {
  saved_step_count_ = step_count_;
  saved_state_.assign_range(state_);
}

void PartialBlock::clear() { saved_step_count_ = 0; }

}  // namespace ludyn::cpu
