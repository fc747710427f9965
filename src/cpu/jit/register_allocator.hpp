#pragma once

#include <vector>

#include "cpu/jit/trace.hpp"

namespace ludyn::cpu::jit {

/// Allocates registers by Belady's rule: it evicts the value whose next use is furthest. Stores
/// cost much more than loads, so values that are already in memory are evicted first.
class RegisterAllocator {
 public:
  /// Emits loads, register copies and spills.
  class MoveEmitter {
   public:
    virtual ~MoveEmitter() = default;
    virtual void load(int target, Value value) = 0;
    virtual void copy(int target, int source) = 0;
    /// Stores to the value's spill slot.
    virtual void spill(Value value, int source) = 0;
  };

  static constexpr int kNone = -1;

  RegisterAllocator(const std::vector<Node>& nodes, int count, MoveEmitter& emitter);

  /// Registers allocated for `node` stay pinned until `finish`.
  void begin(Value node) { node_ = node; }
  void finish();

  /// Returns the register of an operand, and loads it if necessary.
  int require_register(Value value);
  /// Like `require_register`, but returns kNone if a memory operand is cheaper.
  int try_acquire_register(Value value);
  /// Returns the register for the node's result, which may reuse an operand's.
  int allocate_result();
  /// Returns the result's register, preloaded with `value` for a destructive instruction.
  int allocate_result_from(Value value);

  bool is_in_register(Value value) const { return register_by_value_[value] != kNone; }
  /// Whether `value` is in a register and is dead after this node.
  bool is_last_use(Value value) const { return is_in_register(value) && next_use(value) == kNever; }

  /// Returns the spill slot of `value`, which is reserved until its last use.
  int get_spill_slot(Value value);
  int spill_slot_count() const { return spill_slot_count_; }

  /// Spills all registers. Values defined before the loop keep their slots until `leave_loop`.
  void enter_loop();
  void leave_loop();

 private:
  static constexpr Value kNever = 1 << 30;

  Value next_use(Value value) const;
  int select_victim() const;
  bool is_in_memory(Value value) const;
  int evict(int target);
  int assign(int target, Value value);
  void release_value(Value value);

  const std::vector<Node>& nodes_;
  MoveEmitter& emitter_;
  Value node_ = 0;
  Value loop_ = kNoValue;
  std::vector<std::vector<Value>> uses_;
  std::vector<int> register_by_value_, spill_slot_by_value_;
  std::vector<Value> value_in_;
  std::vector<bool> pinned_;
  std::vector<int> free_slots_, loop_slots_;
  int spill_slot_count_ = 0;
};

}  // namespace ludyn::cpu::jit
