// Turns expressions into a program's instructions.
#pragma once

#include <map>
#include <vector>

#include "compiler/expression.hpp"
#include "compiler/program.hpp"

namespace ludyn::compiler {

struct Assignment {
  Variable variable;
  Value value;
};

struct Store {
  math::Opcode opcode;
  math::StateField field;
  int row;
  Value value;
  Value second_value{};
};

/// Every value is computed from the variables as they were before the section.
struct SectionSource {
  std::vector<Assignment> assignments{};
  std::vector<Store> stores{};
  std::vector<Value> effects{};  ///< evaluated even though they are unused
};

class Emitter {
 public:
  /// If `hoists_invariants`, sections read each invariant expression from a variable.
  Emitter(ExpressionGraph& graph, bool hoists_invariants)
      : graph_(graph), hoists_invariants_(hoists_invariants) {}

  void emit_section(int section, const SectionSource& source);
  /// The variables that hold the invariant expressions of the sections so far.
  const std::vector<Assignment>& get_invariants() const { return invariants_; }
  Program finish() &&;

 private:
  friend class SectionEmitter;

  /// Temporaries are numbered from here until the number of variables is known.
  static constexpr int kFirstTemporary = 1 << 20;

  ExpressionGraph& graph_;
  bool hoists_invariants_;
  std::vector<Assignment> invariants_;
  std::vector<math::Instruction> code_ = std::vector<math::Instruction>(math::kSectionCount);
  std::array<int, 2> temporary_counts_{};  // scalars and vectors
};

}  // namespace ludyn::compiler
