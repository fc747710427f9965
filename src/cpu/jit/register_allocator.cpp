#include "cpu/jit/register_allocator.hpp"

#include <algorithm>
#include <utility>

namespace ludyn::cpu::jit {

RegisterAllocator::RegisterAllocator(const std::vector<Node>& nodes, int count,
                                     MoveEmitter& emitter)
    : nodes_(nodes),
      emitter_(emitter),
      uses_(nodes.size()),
      register_by_value_(nodes.size(), kNone),
      spill_slot_by_value_(nodes.size(), kNone),
      value_in_(count, kNoValue),
      pinned_(count) {
  // Uses are stored in descending order, so the next one is at the back.
  for (auto k = static_cast<Value>(nodes.size()) - 1; k >= 0; --k) {
    for (const Value operand : nodes[k].operands) {
      if (operand == kNoValue) continue;
      if (uses_[operand].empty() || uses_[operand].back() != k) uses_[operand].push_back(k);
    }
  }
}

void RegisterAllocator::finish() {
  std::fill(pinned_.begin(), pinned_.end(), false);
  for (const Value operand : nodes_[node_].operands) {
    if (operand == kNoValue || uses_[operand].empty() || uses_[operand].back() != node_) continue;
    uses_[operand].pop_back();
    if (uses_[operand].empty()) release_value(operand);
  }
}

int RegisterAllocator::require_register(Value value) {
  if (!is_in_register(value)) emitter_.load(assign(evict(select_victim()), value), value);
  pinned_[register_by_value_[value]] = true;
  return register_by_value_[value];
}

int RegisterAllocator::try_acquire_register(Value value) {
  if (is_in_register(value)) return require_register(value);
  const Value evicted = value_in_[select_victim()];
  const bool should_load = evicted == kNoValue
                               ? next_use(value) < kNever
                               : is_in_memory(evicted) && next_use(value) < next_use(evicted);
  return should_load ? require_register(value) : kNone;
}

int RegisterAllocator::allocate_result() {
  for (const Value operand : nodes_[node_].operands) {
    if (operand != kNoValue && is_last_use(operand)) return allocate_result_from(operand);
  }
  return assign(evict(select_victim()), node_);
}

int RegisterAllocator::allocate_result_from(Value value) {
  if (is_last_use(value)) return assign(std::exchange(register_by_value_[value], kNone), node_);
  if (is_in_register(value)) require_register(value);
  const int target = assign(evict(select_victim()), node_);
  is_in_register(value) ? emitter_.copy(target, register_by_value_[value])
                        : emitter_.load(target, value);
  return target;
}

int RegisterAllocator::get_spill_slot(Value value) {
  if (spill_slot_by_value_[value] != kNone) return spill_slot_by_value_[value];
  if (free_slots_.empty()) free_slots_.push_back(spill_slot_count_++);
  spill_slot_by_value_[value] = free_slots_.back();
  free_slots_.pop_back();
  return spill_slot_by_value_[value];
}

void RegisterAllocator::enter_loop() {
  for (int target = 0; target < std::ssize(value_in_); ++target) evict(target);
  loop_ = node_;
}

void RegisterAllocator::leave_loop() {
  loop_ = kNoValue;
  free_slots_.insert(free_slots_.end(), loop_slots_.begin(), loop_slots_.end());
  loop_slots_.clear();
}

Value RegisterAllocator::next_use(Value value) const {
  const std::vector<Value>& uses = uses_[value];
  const auto next =
      std::find_if(uses.rbegin(), uses.rend(), [&](Value use) { return use > node_; });
  return next == uses.rend() ? kNever : *next;
}

// The current node's operands are never evicted, even if they are not pinned yet.
int RegisterAllocator::select_victim() const {
  int best = kNone;
  std::pair<bool, Value> best_rank{false, kNoValue};
  for (int candidate = 0; candidate < std::ssize(value_in_); ++candidate) {
    const Value value = value_in_[candidate];
    if (value == kNoValue) return candidate;
    if (pinned_[candidate] || uses_[value].back() == node_) continue;
    const std::pair rank{is_in_memory(value), uses_[value].back()};
    if (rank > best_rank) {
      best_rank = rank;
      best = candidate;
    }
  }
  return best;
}

bool RegisterAllocator::is_in_memory(Value value) const {
  return nodes_[value].is_in_memory() || spill_slot_by_value_[value] != kNone;
}

int RegisterAllocator::evict(int target) {
  const Value value = std::exchange(value_in_[target], kNoValue);
  if (value == kNoValue) return target;
  register_by_value_[value] = kNone;
  if (!is_in_memory(value)) emitter_.spill(value, target);
  return target;
}

int RegisterAllocator::assign(int target, Value value) {
  value_in_[target] = value;
  pinned_[target] = true;
  return register_by_value_[value] = target;
}

void RegisterAllocator::release_value(Value value) {
  if (is_in_register(value)) value_in_[std::exchange(register_by_value_[value], kNone)] = kNoValue;
  if (spill_slot_by_value_[value] == kNone) return;
  (value <= loop_ ? loop_slots_ : free_slots_).push_back(spill_slot_by_value_[value]);
}

}  // namespace ludyn::cpu::jit
