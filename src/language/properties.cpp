#include "language/properties.hpp"

#include <algorithm>

namespace ludyn::language {
namespace {

bool is_jump(Op op) { return (op >= Op::less && op <= Op::not_equal) || op == Op::best_response; }

std::vector<bool> mark_simplex_nodes(const Graph& graph, const auto& is_simplex_state) {
  using enum Op;
  constexpr std::array kByConstruction{strategy, start,  uniform,      softmax,
                                       project,  choice, best_response};
  std::vector<bool> is_simplex;
  for (const Node& node : graph.nodes) {
    const auto [condition, if_true, if_false] = node.operands;
    is_simplex.push_back(std::ranges::contains(kByConstruction, node.op) ||
                         (node.op == state && is_simplex_state(node.index)) ||
                         (node.op == where && !graph.nodes[condition].is_vector &&
                          is_simplex[if_true] && is_simplex[if_false]));
  }
  return is_simplex;
}

}  // namespace

int find_strategy_state(const Definition& rule) {
  const Node& strategy = rule.strategy.nodes.back();
  return strategy.op == Op::state ? strategy.index : -1;
}

int find_rest_state(const Definition& rule) {
  for (int j = 0; j < std::ssize(rule.states); ++j) {
    const auto is_read = [&](const Node& node) { return node.op == Op::state && node.index == j; };
    if (rule.states[j].is_vector && rule.states[j].update != kNoNode &&
        std::ranges::any_of(rule.strategy.nodes, is_read))
      return j;
  }
  return -1;
}

std::vector<bool> find_dependents(const Graph& graph,
                                  const std::function<bool(const Node&)>& is_source) {
  std::vector<bool> depends;
  const auto is_dependent = [&](NodeId id) { return id != kNoNode && depends[id]; };
  for (const Node& node : graph.nodes)
    depends.push_back(is_source(node) || std::ranges::any_of(node.operands, is_dependent));
  return depends;
}

std::vector<bool> find_simplex_nodes(const Definition& rule, const Graph& graph) {
  // By induction, a state that is assigned only itself or probability vectors is one.
  const auto is_simplex_state = [&](int index) {
    const State& state = rule.states[index];
    const auto is_own = [&](int other) {
      return other == index || other == find_strategy_state(rule);
    };
    return index == find_strategy_state(rule) ||
           (mark_simplex_nodes(rule.initial, is_own)[state.initial] &&
            (state.update == kNoNode ||
             (!rule.is_flow && mark_simplex_nodes(rule.step, is_own)[state.update])));
  };
  return mark_simplex_nodes(graph, is_simplex_state);
}

std::vector<NodeId> find_branches(const Graph& graph) {
  std::vector<NodeId> branches;
  std::vector<bool> has_inner_branch;
  for (const Node& node : graph.nodes) {
    const bool is_branch = is_jump(node.op) || node.op == Op::normalize ||
                           std::ranges::any_of(node.operands, [&](NodeId id) {
                             return id != kNoNode && has_inner_branch[id];
                           });
    if (is_branch && node.free_indices == 0)
      branches.push_back(static_cast<NodeId>(has_inner_branch.size()));
    has_inner_branch.push_back(is_branch && node.free_indices != 0);
  }
  return branches;
}

bool contains_op(const Graph& graph, Op op) {
  return std::ranges::contains(graph.nodes, op, &Node::op);
}

bool contains_op(const Definition& rule, Op op) {
  return contains_op(rule.initial, op) || contains_op(rule.strategy, op) ||
         contains_op(rule.step, op);
}

bool is_discontinuous(const Definition& rule) {
  const std::vector<bool> jumps =
      find_dependents(rule.step, [](const Node& node) { return is_jump(node.op); });
  return std::ranges::any_of(rule.strategy.nodes, is_jump, &Node::op) ||
         std::ranges::any_of(rule.states, [&](const State& state) {
           return state.update != kNoNode && jumps[state.update];
         });
}

bool has_jump(const Definition& rule) {
  return std::ranges::any_of(rule.step.nodes, is_jump, &Node::op) ||
         std::ranges::any_of(rule.strategy.nodes, is_jump, &Node::op);
}

}  // namespace ludyn::language
