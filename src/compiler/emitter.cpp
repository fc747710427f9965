#include "compiler/emitter.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace ludyn::compiler {

/// Lists a section's operations on virtual registers, and then allocates their slots.
class SectionEmitter {
 public:
  explicit SectionEmitter(Emitter& emitter) : emitter_(emitter), graph_(emitter.graph_) {}

  /// Returns the instruction whose children are the section.
  math::Instruction run(const SectionSource& source) && {
    for (const Value effect : source.effects) emit(effect.id());
    std::vector<std::pair<Variable, int>> results;
    for (const auto& [variable, value] : source.assignments) {
      const int result = emit(value.id());
      if (result == emit(graph_.read(variable).id())) continue;
      // Another assignment may overwrite a variable before this one has read it.
      results.emplace_back(variable, value.get_expression().opcode == kVariable
                                         ? append_copy(add_register(variable.extent), result)
                                         : result);
    }
    std::vector<Operation> stores;
    stores.reserve(source.stores.size());
    for (const Store& store : source.stores) {
      stores.push_back({{.opcode = store.opcode, .index = store.field, .first = store.row},
                        kNone,
                        {emit(store.value.id()), emit(store.second_value.id()), kNone, kNone}});
    }
    for (const Operation& store : stores) append(store);
    for (const auto& [variable, result] : results) assign(variable, result);
    allocate_slots();
    return nest_operations();
  }

 private:
  static constexpr int kNone = math::kAbsent;

  struct Register {
    Extent extent;
    math::Slot slot{};
    int definition = kNone, last_use = kNone;  ///< positions in `operations_`
  };

  struct Operation {
    math::Instruction instruction;
    int result = kNone;
    std::array<int, 4> operands{kNone, kNone, kNone, kNone};
    bool ends_loop = false;
  };

  int add_register(Extent extent, math::Slot slot = {}) {
    registers_.push_back({extent, slot});
    return static_cast<int>(registers_.size()) - 1;
  }

  int append(Operation operation) {
    const auto position = static_cast<int>(operations_.size());
    for (const int operand : operation.operands) {
      if (operand != kNone) registers_[operand].last_use = position;
    }
    if (operation.result != kNone) {
      Register& result = registers_[operation.result];
      if (result.definition == kNone) result.definition = position;
      result.last_use = position;
      operation.instruction.is_relative = result.extent == Extent::relative;
    }
    operations_.push_back(operation);
    return operation.result;
  }

  int append_copy(int result, int source) {
    return append({{.opcode = math::kCopy}, result, {source, kNone, kNone, kNone}});
  }

  /// Returns the register of an expression.
  int emit(int id) {
    if (id == kNone) return kNone;
    if (const auto found = emitted_.find(id); found != emitted_.end()) return found->second;
    const int result = emit_new(id);
    return emitted_[id] = result;
  }

  int emit_new(int id) {
    const Expression expression = graph_[id];
    if (expression.opcode == kVariable)
      return add_register(expression.extent,
                          {expression.index, expression.extent != Extent::scalar});
    if (expression.is_invariant && expression.opcode != math::kConstant &&
        emitter_.hoists_invariants_)
      return emit(graph_.read(hoist_invariant(id)).id());
    if (expression.opcode == kPivotPayoff)
      return operations_[registers_[emit(expression.operands[0])].definition].operands[1];
    if (expression.opcode == math::kLoop) return emit_loop(expression);

    Operation operation{{.opcode = static_cast<math::Opcode>(expression.opcode),
                         .index = expression.index,
                         .first = expression.first,
                         .value = expression.value}};
    for (int k = 0; k < 4; ++k) operation.operands[k] = emit(expression.operands[k]);
    if (expression.opcode == math::kPayoffs && expression.value != 0) {
      operation.operands[1] = add_register(Extent::scalar);
      registers_.back().definition = static_cast<int>(operations_.size());
    }
    operation.result = add_register(expression.extent);
    return append(operation);
  }

  Variable hoist_invariant(int id) {
    std::vector<Assignment>& invariants = emitter_.invariants_;
    const auto found =
        std::ranges::find(invariants, id, [](const auto& a) { return a.value.id(); });
    if (found != invariants.end()) return found->variable;
    return invariants.emplace_back(graph_.add_variable(Extent::scalar), Value(graph_, id)).variable;
  }

  /// Emits the parts of an expression that do not depend on a loop that is still closed.
  void emit_loop_invariants(int id, std::set<int>& visited) {
    if (id == kNone || !visited.insert(id).second) return;
    if ((graph_[id].free_indices & ~open_indices_) == 0) return void(emit(id));
    for (const int operand : std::array(graph_[id].operands))
      emit_loop_invariants(operand, visited);
  }

  int emit_loop(const Expression& loop) {
    std::set<int> visited;
    emit_loop_invariants(loop.operands[0], visited);
    const int sum = append({{.opcode = math::kConstant}, add_register(loop.extent)});
    const auto begin = static_cast<int>(operations_.size());
    append({{.opcode = math::kLoop, .index = loop.index}});
    const int outer_indices = std::exchange(open_indices_, open_indices_ | 1 << loop.index);
    const Expression body = graph_[loop.operands[0]];
    if (body.opcode == math::kMultiply && body.free_indices != 0) {
      const std::array operands{emit(body.operands[0]), emit(body.operands[1]), sum, kNone};
      append({{.opcode = math::kMultiplyAdd}, sum, operands});
    } else {
      append({{.opcode = math::kAdd}, sum, {emit(loop.operands[0]), sum, kNone, kNone}});
    }
    open_indices_ = outer_indices;
    std::erase_if(emitted_,
                  [&](const auto& entry) { return registers_[entry.second].definition > begin; });
    for (Register& value : registers_) {  // every iteration needs the values from before the loop
      if (value.definition < begin && value.last_use > begin)
        value.last_use = static_cast<int>(operations_.size());
    }
    append({.instruction = {}, .ends_loop = true});
    return sum;
  }

  /// Computes the result directly in the variable's slot if its old value is dead by then.
  void assign(const Variable& variable, int result) {
    const int old = emit(graph_.read(variable).id());
    Register& value = registers_[result];
    if (!value.slot.is_present() && (value.extent != Extent::scalar) == variable.slot.is_vector &&
        registers_[old].last_use <= value.definition &&
        operations_[value.definition].instruction.opcode != math::kPayoffs) {
      value.slot = variable.slot;
    } else {
      append_copy(old, result);
    }
  }

  /// Linear scan. A result may share an operand's slot, except in a call of `payoffs`.
  void allocate_slots() {
    std::array<std::vector<int>, 2> free_from;  // per scalar and vector slot
    const auto allocate = [&](int id, int position) {
      if (id == kNone || registers_[id].slot.is_present()) return;
      Register& value = registers_[id];
      const int pool = value.extent == Extent::scalar ? 0 : 1;
      auto slot = std::ranges::find_if(free_from[pool], [&](int end) { return end <= position; });
      if (slot == free_from[pool].end()) slot = free_from[pool].insert(slot, 0);
      *slot = value.last_use;
      const auto index = static_cast<int>(slot - free_from[pool].begin());
      value.slot = {Emitter::kFirstTemporary + index, pool == 1};
      emitter_.temporary_counts_[pool] = std::max(emitter_.temporary_counts_[pool], index + 1);
    };
    for (int position = 0; const Operation& operation : operations_) {
      const bool is_call = operation.instruction.opcode == math::kPayoffs;
      allocate(operation.result, is_call ? position - 1 : position);
      if (is_call) allocate(operation.operands[1], position);
      ++position;
    }
  }

  math::Instruction nest_operations() {
    // The section, a range of instructions for each player, and the open loops.
    std::vector<std::pair<math::Instruction, std::vector<math::Instruction>>> open(1);
    const auto close = [&] {
      auto [parent, children] = std::move(open.back());
      open.pop_back();
      parent.first = static_cast<int>(emitter_.code_.size());
      parent.count = static_cast<int>(children.size());
      emitter_.code_.append_range(children);
      if (!open.empty()) open.back().second.push_back(parent);
      return parent;
    };
    for (const Operation& operation : operations_) {
      const math::Instruction instruction = resolve_slots(operation);
      const bool is_call = instruction.opcode == math::kPayoffs;
      if (operation.ends_loop || (is_call && open.size() > 1)) close();
      if (operation.ends_loop) continue;
      if (!is_call && open.size() == 1) open.emplace_back();
      if (instruction.opcode == math::kLoop) {
        open.emplace_back().first = instruction;
      } else {
        open.back().second.push_back(instruction);
      }
    }
    if (open.size() > 1) close();
    return close();
  }

  math::Instruction resolve_slots(const Operation& operation) const {
    const auto get_slot = [&](int id) { return id == kNone ? math::Slot{} : registers_[id].slot; };
    math::Instruction instruction = operation.instruction;
    instruction.result = get_slot(operation.result);
    instruction.a = get_slot(operation.operands[0]);
    instruction.b = get_slot(operation.operands[1]);
    instruction.c = get_slot(operation.operands[2]);
    instruction.d = get_slot(operation.operands[3]);
    return instruction;
  }

  Emitter& emitter_;
  ExpressionGraph& graph_;
  std::vector<Register> registers_;
  std::vector<Operation> operations_;
  std::map<int, int> emitted_;  // from expressions to registers
  int open_indices_ = 0;
};

void Emitter::emit_section(int section, const SectionSource& source) {
  const math::Instruction root = SectionEmitter(*this).run(source);
  code_[section] = root;
}

Program Emitter::finish() && {
  const std::array<int, 2> variable_counts = graph_.get_variable_counts();
  Program program{std::move(code_),
                  {.vector_count = variable_counts[1] + temporary_counts_[1],
                   .scalar_count = variable_counts[0] + temporary_counts_[0],
                   .vector_variable_count = variable_counts[1],
                   .scalar_variable_count = variable_counts[0]}};
  for (math::Instruction& instruction : program.code) {
    for (math::Slot* slot :
         {&instruction.result, &instruction.a, &instruction.b, &instruction.c, &instruction.d}) {
      if (slot->index >= kFirstTemporary)
        slot->index += variable_counts[slot->is_vector ? 1 : 0] - kFirstTemporary;
      program.sizes.reads_time |= !slot->is_vector && slot->index == math::kTimeSlot.index;
    }
  }
  return program;
}

}  // namespace ludyn::compiler
