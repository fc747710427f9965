// Expressions over a program's opcodes, with common subexpressions merged.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "ludyn/math/program/instruction.hpp"

namespace ludyn::compiler {

/// A relative vector is 0 at the pivot, so that entry is never computed.
enum class Extent { scalar, relative, vector };

/// Expressions that need no instruction of their own.
inline constexpr int kVariable = math::kPayoffs + 1;
inline constexpr int kPivotPayoff = math::kPayoffs + 2;  ///< the second result of its operand

struct Expression {
  int opcode;  ///< kLoop is the sum of its operand over the actions
  Extent extent = Extent::scalar;
  std::array<int, 4> operands{math::kAbsent, math::kAbsent, math::kAbsent, math::kAbsent};
  int index = 0, first = 0;   ///< see math::Instruction
  double value = 0;           ///< for kPayoffs, 1 if the pivot's payoff is needed
  int free_indices = 0;       ///< see language::Node
  bool is_invariant = false;  ///< a scalar that depends only on inputs and constants
  bool may_be_nan = false;    ///< whether a root, a logarithm or a quotient leads to it
};

/// A slot that keeps its value between sections.
struct Variable {
  math::Slot slot;
  Extent extent;
};

class ExpressionGraph;

/// A handle to an expression. Arithmetic on handles adds expressions to their graph.
class Value {
 public:
  Value() = default;
  Value(ExpressionGraph& graph, int id) : graph_(&graph), id_(id) {}

  ExpressionGraph& graph() const { return *graph_; }
  int id() const { return id_; }
  const Expression& get_expression() const;
  Value get_operand(int k) const { return {*graph_, get_expression().operands[k]}; }
  bool is_scalar() const { return get_expression().extent == Extent::scalar; }
  bool is_constant(double number) const;

 private:
  ExpressionGraph* graph_ = nullptr;
  int id_ = math::kAbsent;
};

class ExpressionGraph {
 public:
  const Expression& operator[](int id) const { return expressions_[id]; }

  /// Returns the existing equal expression, if any. It completes the fields that follow from the
  /// operands.
  Value add(Expression expression);
  Value make_constant(double number) { return add({.opcode = math::kConstant, .value = number}); }
  Value make_input(int index) { return add({.opcode = math::kInput, .index = index}); }
  Value read(const Variable& variable);
  Value load(math::StateField field, int row, Extent extent);
  Variable add_variable(Extent extent);

  /// The numbers of scalar and vector variables.
  std::array<int, 2> get_variable_counts() const { return variable_counts_; }

  /// The input that converts table units to payoff units. Scalar factors are merged into it.
  static constexpr int kPayoffUnitInput = 0;

 private:
  std::vector<Expression> expressions_;
  std::map<std::array<long long, 9>, int> ids_;
  std::array<int, 2> variable_counts_{math::kReservedScalarCount, math::kReservedVectorCount};
};

/// Applies an elementwise opcode without simplification.
Value apply(math::Opcode opcode, std::initializer_list<Value> operands);

// These remove additions of 0 and multiplications by 0 or 1, fuse multiply-adds, and divide a
// vector by multiplying it by a reciprocal.
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
inline Value operator+(double a, Value b) { return b.graph().make_constant(a) + b; }
inline Value operator-(double a, Value b) { return b.graph().make_constant(a) - b; }
inline Value operator*(double a, Value b) { return b.graph().make_constant(a) * b; }
inline Value operator/(double a, Value b) { return b.graph().make_constant(a) / b; }

Value select_less(Value a, Value b, Value if_less, Value otherwise);
Value select_positive(Value a, Value if_positive, Value otherwise);
Value make_maximum(Value a, Value b);
Value make_minimum(Value a, Value b);
Value make_magnitude(Value a);

// Functions of a vector. A scalar operand stands for a vector of equal entries.
Value make_dot(Value a, Value b);
Value make_sum(Value a);
Value make_max_entry(Value a);
/// The entry at the action of the loop at `depth`, or at math::kPivotElement.
Value make_element(Value a, int depth);
/// The sum of `body` over the actions of the loop at `depth`.
Value make_loop(Value body, int depth);
/// `a` as a vector in its own slot.
Value make_vector(Value a);

}  // namespace ludyn::compiler
