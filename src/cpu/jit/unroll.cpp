#include "cpu/jit/unroll.hpp"

namespace ludyn::cpu::jit {

std::vector<Node> unroll(const std::vector<Node>& trace, std::span<const int> iterations) {
  std::vector<Node> unrolled;
  std::vector<Value> latest(trace.size(), kNoValue);
  const auto append = [&](Value k, Op op) {
    if (trace[k].is_in_memory() && latest[k] != kNoValue) return;
    Node node = trace[k];
    node.op = op;
    for (Value& operand : node.operands) {
      if (operand != kNoValue) operand = latest[operand];
    }
    latest[k] = static_cast<Value>(unrolled.size());
    unrolled.push_back(node);
  };

  auto count = iterations.begin();
  for (Value k = 0; k < std::ssize(trace); ++k) {
    if (trace[k].op == Op::loop) {
      latest[k] = latest[trace[k].operands[0]];
    } else if (trace[k].op == Op::repeat) {
      const Value loop = trace[k].operands[1];
      for (int remaining = *count++ - 1; remaining > 0; --remaining) {
        latest[loop] = latest[trace[k].operands[0]];
        for (Value body = loop + 1; body < k; ++body) append(body, trace[body].op);
      }
      append(k, Op::guard);
      // If next is (a < b ? new : value), it equals value unless a < b.
      Node& guard = unrolled.back();
      const auto [a, b, if_less, otherwise] = unrolled[guard.operands[0]].operands;
      if (unrolled[guard.operands[0]].op == Op::select_less && otherwise == guard.operands[1])
        guard = {.op = Op::guard_less, .operands = {a, b, kNoValue, kNoValue}};
    } else {
      append(k, trace[k].op);
    }
  }
  return eliminate_dead_code(unrolled);
}

}  // namespace ludyn::cpu::jit
