// The arithmetic of one step for one game, in SSA form. Tracing the formulas unrolls their loops,
// so a small run-time shape gets code as fast as a compile-time shape.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

namespace ludyn::cpu::jit {

/// A node's index in its trace, which also identifies its result.
using Value = std::int32_t;
inline constexpr Value kNoValue = -1;

enum class Op : std::uint8_t {
  // Memory operands.
  constant,
  input,  ///< `cell` of `array`

  add,
  subtract,
  multiply,
  divide,
  multiply_add,
  min,
  max,
  sqrt,
  select_less,  ///< a < b ? c : d
  // See elementary.hpp.
  scale,
  exponent,
  table_fraction,
  add_down,
  table_entry,
  floor,
  bits_to_exponent,
  bits_from_exponent,
  bit_or,

  output,      ///< writes its operand to `cell` of `array`
  loop,        ///< loop header; its result is its operand initially, then `next` of `repeat`
  repeat,      ///< (next, loop): iterates again unless `next` equals `loop` in every lane
  guard,       ///< (next, value): the same test, at the end of an unrolled loop; see unroll.hpp
  guard_less,  ///< a guard that fails if a < b in any lane
};

struct Node {
  Op op;
  std::array<Value, 4> operands{kNoValue, kNoValue, kNoValue, kNoValue};
  int array = 0;
  int cell = 0;
  int vector = 0;  ///< the SIMD vector within a cell, set by scheduling
  double constant = 0;

  bool is_in_memory() const { return op == Op::constant || op == Op::input; }
  bool has_effect() const {
    return op == Op::output || op == Op::loop || op == Op::repeat || is_guard();
  }
  bool is_guard() const { return op == Op::guard || op == Op::guard_less; }
  /// Constants are compared by their bits, since NaN is unordered.
  bool operator<(const Node& other) const {
    const auto get_key = [](const Node& node) {
      return std::tuple(node.op, node.operands, node.array, node.cell, node.vector,
                        std::bit_cast<std::uint64_t>(node.constant));
    };
    return get_key(*this) < get_key(other);
  }
};

/// Removes the nodes on which no effect depends.
std::vector<Node> eliminate_dead_code(const std::vector<Node>& nodes);

/// Records nodes with common-subexpression elimination. It applies only exact identities, so
/// compiled code is bit-identical to the generic code.
class Trace {
 public:
  /// Traced numbers on this thread record into this trace until it is destroyed.
  explicit Trace(bool is_f32);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();
  static Trace& current();

  Value constant(double value);
  Value input(int array, int cell);
  Value apply(Op op, Value a, Value b = kNoValue, Value c = kNoValue, Value d = kNoValue);
  /// Does nothing if `value` is the cell's own input.
  void output(int array, int cell, Value value);

  bool is_f32() const { return is_f32_; }
  std::vector<Node> live_nodes() const { return eliminate_dead_code(nodes_); }

 private:
  Value record(const Node& node);
  bool is_constant(Value value, double constant) const;

  bool is_f32_;
  std::vector<Node> nodes_;
  std::map<Node, Value> interned_;
};

}  // namespace ludyn::cpu::jit
