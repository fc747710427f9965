#include "compiler/expression.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace ludyn::compiler {
namespace {

using enum Extent;

Extent get_extent(Value a) { return a.get_expression().extent; }

std::optional<double> get_constant(Value a) {
  const Expression& expression = a.get_expression();
  return expression.opcode == math::kConstant ? std::optional(expression.value) : std::nullopt;
}

Extent infer_product_extent(Extent a, Extent b) {
  return std::min(a, b) == scalar ? std::max(a, b) : vector;
}
Extent infer_sum_extent(Extent a, Extent b) { return a == b ? a : vector; }

Extent infer_extent(math::Opcode opcode, const std::array<Extent, 4>& operands) {
  const auto [a, b, c, d] = operands;
  switch (opcode) {
    case math::kAdd:
    case math::kSubtract:
      return infer_sum_extent(a, b);
    case math::kMultiply:
      return infer_product_extent(a, b);
    case math::kDivide:
      return b == scalar ? a : vector;
    case math::kMultiplyAdd:
      return infer_sum_extent(infer_product_extent(a, b), c);
    case math::kSelectLess:
      return a == scalar && b == scalar ? infer_sum_extent(c, d) : vector;
    default:
      return std::ranges::max(operands) == scalar ? scalar : vector;
  }
}

bool is_product(Value a) { return a.get_expression().opcode == math::kMultiply; }

/// Whether `a` is the payoff unit times a vector. The unit is a power of two.
bool is_unit_multiple(Value a) {
  return is_product(a) && !a.is_scalar() &&
         a.get_operand(0).id() == a.graph().make_input(ExpressionGraph::kPayoffUnitInput).id();
}

Value make_reduction(math::Opcode opcode, Value a, int second = math::kAbsent, int index = 0) {
  return a.graph().add({.opcode = opcode,
                        .operands = {a.id(), second, math::kAbsent, math::kAbsent},
                        .index = index});
}

}  // namespace

const Expression& Value::get_expression() const { return (*graph_)[id_]; }

bool Value::is_constant(double number) const { return get_constant(*this) == number; }

Value ExpressionGraph::add(Expression expression) {
  const int opcode = expression.opcode;
  const auto [a, b, c, d] = expression.operands;
  expression.is_invariant =
      expression.extent == scalar && (opcode <= math::kSelectLess || opcode == math::kInput);
  for (const int operand : expression.operands) {
    if (operand == math::kAbsent) continue;
    expression.free_indices |= expressions_[operand].free_indices;
    expression.is_invariant &= expressions_[operand].is_invariant;
    expression.may_be_nan |= expressions_[operand].may_be_nan;
  }
  expression.may_be_nan |=
      !expression.is_invariant &&
      (opcode == math::kSquareRoot || opcode == math::kLog2 || opcode == math::kDivide);
  if (opcode == math::kElement && expression.index != math::kPivotElement)
    expression.free_indices |= 1 << expression.index;
  if (opcode == math::kLoop) expression.free_indices &= ~(1 << expression.index);

  const auto [entry, is_new] =
      ids_.try_emplace({opcode, static_cast<int>(expression.extent), a, b, c, d, expression.index,
                        expression.first, std::bit_cast<long long>(expression.value)},
                       static_cast<int>(expressions_.size()));
  if (is_new) expressions_.push_back(expression);
  return {*this, entry->second};
}

Value ExpressionGraph::read(const Variable& variable) {
  return add({.opcode = kVariable, .extent = variable.extent, .index = variable.slot.index});
}

Value ExpressionGraph::load(math::StateField field, int row, Extent extent) {
  return add({.opcode = math::kLoad, .extent = extent, .index = field, .first = row});
}

Variable ExpressionGraph::add_variable(Extent extent) {
  const bool is_vector = extent != scalar;
  return {{variable_counts_[is_vector ? 1 : 0]++, is_vector}, extent};
}

Value apply(math::Opcode opcode, std::initializer_list<Value> operands) {
  Expression expression{.opcode = opcode};
  std::array<Extent, 4> extents{};
  for (int k = 0; const Value operand : operands) {
    expression.operands[k] = operand.id();
    extents[k++] = get_extent(operand);
  }
  expression.extent = infer_extent(opcode, extents);
  return operands.begin()->graph().add(expression);
}

Value operator+(Value a, Value b) {
  if (get_constant(a) && get_constant(b))
    return a.graph().make_constant(*get_constant(a) + *get_constant(b));
  if (a.is_constant(0)) return b;
  if (b.is_constant(0)) return a;
  for (const auto& [product, term] : {std::pair(b, a), std::pair(a, b)}) {
    if (is_product(product) && !product.get_expression().is_invariant)
      return apply(math::kMultiplyAdd, {product.get_operand(0), product.get_operand(1), term});
  }
  return apply(math::kAdd, {a, b});
}

Value operator-(Value a, Value b) {
  if (const auto subtrahend = get_constant(b)) return -*subtrahend + a;
  return apply(math::kSubtract, {a, b});
}

Value operator*(Value a, Value b) {
  if (get_constant(a) && get_constant(b))
    return a.graph().make_constant(*get_constant(a) * *get_constant(b));
  if (a.is_constant(0) || b.is_constant(1)) return a;
  if (b.is_constant(0) || a.is_constant(1)) return b;
  if (!a.is_scalar() && b.is_scalar()) std::swap(a, b);
  if (a.is_scalar() && is_unit_multiple(b))
    return apply(math::kMultiply, {a * b.get_operand(0), b.get_operand(1)});
  return apply(math::kMultiply, {a, b});
}

Value operator/(Value a, Value b) {
  if (get_constant(a) && get_constant(b))
    return a.graph().make_constant(*get_constant(a) / *get_constant(b));
  if (a.is_constant(0) || b.is_constant(1)) return a;
  if (b.is_scalar() && !a.is_scalar()) return (1 / b) * a;
  return apply(math::kDivide, {a, b});
}

Value select_less(Value a, Value b, Value if_less, Value otherwise) {
  if (if_less.id() == otherwise.id()) return if_less;
  return apply(math::kSelectLess, {a, b, if_less, otherwise});
}

Value select_positive(Value a, Value if_positive, Value otherwise) {
  return select_less(a.graph().make_constant(0), a, if_positive, otherwise);
}

Value make_maximum(Value a, Value b) { return apply(math::kMaximum, {a, b}); }
Value make_minimum(Value a, Value b) { return apply(math::kMinimum, {a, b}); }
Value make_magnitude(Value a) { return make_maximum(a, 0 - a); }

Value make_dot(Value a, Value b) {
  if (a.is_constant(0) || b.is_constant(0)) return a.graph().make_constant(0);
  return make_reduction(math::kDot, a, b.id());
}

Value make_sum(Value a) { return make_dot(a.graph().make_constant(1), a); }

Value make_max_entry(Value a) { return a.is_scalar() ? a : make_reduction(math::kMaxEntry, a); }

Value make_element(Value a, int depth) {
  return a.is_scalar() ? a : make_reduction(math::kElement, a, math::kAbsent, depth);
}

Value make_loop(Value body, int depth) {
  if (body.is_constant(0)) return body;
  return body.graph().add({.opcode = math::kLoop,
                           .extent = body.is_scalar() ? scalar : vector,
                           .operands = {body.id(), math::kAbsent, math::kAbsent, math::kAbsent},
                           .index = depth});
}

Value make_vector(Value a) {
  if (!a.is_scalar()) return a;
  return a.graph().add({.opcode = math::kCopy,
                        .extent = vector,
                        .operands = {a.id(), math::kAbsent, math::kAbsent, math::kAbsent}});
}

}  // namespace ludyn::compiler
