// The invariants that language/definition.hpp states, for the tests and the fuzzer.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "language/definition.hpp"

namespace ludyn::test {

inline void check_property(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("violated: ") + property);
}

inline void check_node(const language::Definition& rule, const language::Graph& graph, int id) {
  using enum language::Op;
  const language::Node& node = graph.nodes[id];
  int free_indices = node.op == element ? 1 << node.index : 0;
  bool has_vector_operand = false;
  for (const language::NodeId operand : node.operands) {
    if (operand == language::kNoNode) continue;
    check_property(operand >= 0 && operand < id, "operands precede their users");
    check_property(node.op < sum || node.op > normalize || graph.nodes[operand].is_vector,
                   "an operation on vectors has vector operands");
    free_indices |= graph.nodes[operand].free_indices;
    has_vector_operand |= graph.nodes[operand].is_vector;
  }
  if (node.op == sum_over) free_indices &= ~(1 << node.index);
  check_property(node.free_indices == free_indices, "free indices follow from the operands");
  check_property(free_indices < 1 << language::kMaxSumDepth, "sums nest within the limit");
  if ((node.op >= add && node.op <= tanh) || node.op == sum_over)
    check_property(node.is_vector == has_vector_operand, "scalars broadcast");
  if (node.op == state)
    check_property(node.is_vector == rule.states.at(node.index).is_vector, "a state has one type");
  if (node.op == payoffs)
    check_property(graph.calls.at(node.index) == id && free_indices == 0, "calls are listed");
}

inline void check_graph(const language::Definition& rule, const language::Graph& graph,
                        std::vector<language::NodeId> used,
                        std::initializer_list<language::Op> forbidden_ops) {
  for (const language::NodeId id : used)
    check_property(graph.nodes.at(id).free_indices == 0, "a result has no free indices");
  used.append_range(graph.calls);
  int normal_count = 0;
  for (int id = static_cast<int>(graph.nodes.size()) - 1; id >= 0; --id) {
    check_node(rule, graph, id);
    check_property(std::ranges::contains(used, id), "every node is needed");
    used.append_range(graph.nodes[id].operands);
  }
  for (const language::Node& node : graph.nodes) {
    check_property(!std::ranges::contains(forbidden_ops, node.op), "operations fit their graph");
    if (node.op == language::Op::normal)
      check_property(node.index == normal_count++, "calls of normal are numbered densely");
  }
}

/// Throws std::logic_error if an invariant is violated.
inline void check_definition(const language::Definition& rule) {
  using enum language::Op;
  std::vector<language::NodeId> initial_values;
  std::vector<language::NodeId> step_results;
  for (const language::State& declared : rule.states) {
    initial_values.push_back(declared.initial);
    check_property(rule.initial.nodes.at(declared.initial).is_vector == declared.is_vector,
                   "an initial value has its state's type");
    if (declared.update == language::kNoNode) continue;
    step_results.push_back(declared.update);
    check_property(rule.step.nodes.at(declared.update).is_vector == declared.is_vector,
                   "an update has its state's type");
  }
  for (const language::Observation& observation : rule.observations) {
    step_results.push_back(observation.value);
    check_property(!rule.step.nodes.at(observation.value).is_vector, "an observation is a scalar");
  }
  check_property(rule.strategy.nodes.back().is_vector, "the strategy is a vector");
  check_graph(rule, rule.initial, initial_values, {state, strategy});
  check_graph(rule, rule.strategy, {static_cast<int>(rule.strategy.nodes.size()) - 1},
              {start, strategy, payoffs, normal});
  check_graph(rule, rule.step, step_results, {start, rule.is_flow ? normal : start});
}

}  // namespace ludyn::test
