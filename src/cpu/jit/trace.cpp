#include "cpu/jit/trace.hpp"

#include <algorithm>

namespace ludyn::cpu::jit {
namespace {

thread_local Trace* current_trace = nullptr;

}  // namespace

std::vector<Node> eliminate_dead_code(const std::vector<Node>& nodes) {
  std::vector<bool> live(nodes.size());
  for (auto k = std::ssize(nodes) - 1; k >= 0; --k) {
    if (nodes[k].has_effect()) live[k] = true;
    for (const Value operand : nodes[k].operands) {
      if (live[k] && operand != kNoValue) live[operand] = true;
    }
  }
  std::vector<Node> kept;
  std::vector<Value> renamed(nodes.size());
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    if (!live[k]) continue;
    renamed[k] = static_cast<Value>(kept.size());
    for (Value& operand : kept.emplace_back(nodes[k]).operands) {
      if (operand != kNoValue) operand = renamed[operand];
    }
  }
  return kept;
}

Trace::Trace(bool is_f32) : is_f32_(is_f32) { current_trace = this; }
Trace::~Trace() { current_trace = nullptr; }
Trace& Trace::current() { return *current_trace; }

Value Trace::constant(double value) {
  return record({.op = Op::constant, .constant = is_f32_ ? static_cast<float>(value) : value});
}

Value Trace::input(int array, int cell) {
  return record({.op = Op::input, .array = array, .cell = cell});
}

Value Trace::apply(Op op, Value a, Value b, Value c, Value d) {
  const auto is_literal = [&](Value value) { return nodes_[value].op == Op::constant; };
  // Folding an f32 operation in f64 and then rounding to f32 is correctly rounded.
  const auto known = [&](Value value) { return nodes_[value].constant; };
  switch (op) {
    case Op::add:
      if (is_constant(a, 0)) return b;
      if (is_constant(b, 0)) return a;
      break;
    case Op::subtract:
      if (is_constant(b, 0)) return a;
      if (is_literal(a) && is_literal(b)) return constant(known(a) - known(b));
      break;
    case Op::multiply:
      if (is_constant(a, 1)) return b;
      if (is_constant(b, 1)) return a;
      if (is_literal(a) && is_literal(b)) return constant(known(a) * known(b));
      break;
    case Op::divide:
      if (is_literal(a) && is_literal(b)) return constant(known(a) / known(b));
      break;
    case Op::multiply_add:
      if (is_constant(c, 0)) return apply(Op::multiply, a, b);
      if (is_constant(a, 1)) return apply(Op::add, b, c);
      if (is_constant(a, -1)) return apply(Op::subtract, c, b);
      break;
    case Op::select_less:
      if (is_literal(a) && is_literal(b)) return known(a) < known(b) ? c : d;
      break;
    default:
      break;
  }
  return record({.op = op, .operands = {a, b, c, d}});
}

void Trace::output(int array, int cell, Value value) {
  if (value == input(array, cell)) return;
  // Another cell is first copied to a register, since two cells may be swapped.
  if (nodes_[value].op == Op::input) value = apply(Op::max, value, value);
  record({.op = Op::output,
          .operands = {value, kNoValue, kNoValue, kNoValue},
          .array = array,
          .cell = cell});
}

Value Trace::record(const Node& node) {
  const auto value = static_cast<Value>(nodes_.size());
  if (!node.has_effect()) {
    const auto [known, is_new] = interned_.try_emplace(node, value);
    if (!is_new) return known->second;
  }
  nodes_.push_back(node);
  return value;
}

bool Trace::is_constant(Value value, double constant) const {
  return nodes_[value].op == Op::constant && nodes_[value].constant == constant;
}

}  // namespace ludyn::cpu::jit
