#include "language/graph_builder.hpp"

#include <algorithm>
#include <bit>

namespace ludyn::language {
namespace {

bool takes_vectors(Op op) { return op >= Op::sum && op <= Op::normalize; }

bool returns_vector(Op op, bool has_vector_operand) {
  using enum Op;
  if (op >= sum && op <= element) return false;
  return has_vector_operand ||
         std::ranges::contains(std::array{strategy, start, uniform, normal, broadcast}, op);
}

}  // namespace

int GraphBuilder::count_calls(Op op) const {
  return op == Op::normal ? normal_count_ : static_cast<int>(graph_.calls.size());
}

NodeId GraphBuilder::add_constant(double value) {
  return insert_node({.op = Op::constant, .is_vector = false, .value = value});
}

NodeId GraphBuilder::add_state(int index, bool is_vector) {
  return insert_node({.op = Op::state, .is_vector = is_vector, .index = index});
}

NodeId GraphBuilder::add_operation(Op op, std::vector<NodeId> operands, int index) {
  if (op == Op::sum && get_node(operands[0]).op == Op::multiply) {
    const auto [first, second, third] = get_node(operands[0]).operands;
    if (get_node(first).is_vector && get_node(second).is_vector)
      return add_operation(Op::dot, {first, second});
  }
  if (op == Op::where && !is_boolean_[operands[0]])
    operands[0] = add_operation(Op::not_equal, {operands[0], add_constant(0)});
  Node node{.op = op, .is_vector = false, .index = index};
  bool has_vector_operand = false;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    node.operands[k] = takes_vectors(op) ? to_vector(operands[k]) : operands[k];
    has_vector_operand |= get_node(node.operands[k]).is_vector;
    node.free_indices |= get_node(node.operands[k]).free_indices;
  }
  node.is_vector = returns_vector(op, has_vector_operand);
  if (op == Op::element) node.free_indices |= 1 << index;
  if (op == Op::sum_over) node.free_indices &= ~(1 << index);
  if (op == Op::payoffs) node.index = count_calls(op);
  if (op == Op::normal) node.index = normal_count_++;
  const NodeId id = insert_node(node);
  if (op == Op::payoffs) graph_.calls.push_back(id);
  return id;
}

NodeId GraphBuilder::to_vector(NodeId id) {
  return get_node(id).is_vector ? id : add_operation(Op::broadcast, {id});
}

NodeId GraphBuilder::insert_node(const Node& node) {
  const auto [entry, is_new] = id_by_key_.try_emplace(
      {node.op, node.operands, node.index, std::bit_cast<std::uint64_t>(node.value)},
      static_cast<NodeId>(graph_.nodes.size()));
  if (!is_new) return entry->second;
  graph_.nodes.push_back(node);
  const bool is_logical = node.op == Op::multiply || node.op == Op::min || node.op == Op::max;
  is_boolean_.push_back(
      (node.op >= Op::less && node.op <= Op::not_equal) ||
      (is_logical && is_boolean_[node.operands[0]] && is_boolean_[node.operands[1]]));
  return entry->second;
}

Graph GraphBuilder::extract_graph(std::span<NodeId* const> results) const {
  std::vector<bool> is_needed(graph_.nodes.size());
  const auto mark_needed = [&](NodeId id) {
    if (id != kNoNode) is_needed[id] = true;
  };
  for (const NodeId* result : results) mark_needed(*result);
  std::ranges::for_each(graph_.calls, mark_needed);
  for (std::size_t id = is_needed.size(); id-- > 0;) {
    if (is_needed[id]) std::ranges::for_each(graph_.nodes[id].operands, mark_needed);
  }

  Graph graph{{}, graph_.calls};
  std::vector<NodeId> new_ids(is_needed.size());
  const auto renumber = [&](NodeId& id) {
    if (id != kNoNode) id = new_ids[id];
  };
  int normal_count = 0;
  for (std::size_t id = 0; id < is_needed.size(); ++id) {
    if (!is_needed[id]) continue;
    new_ids[id] = static_cast<NodeId>(graph.nodes.size());
    Node& node = graph.nodes.emplace_back(graph_.nodes[id]);
    std::ranges::for_each(node.operands, renumber);
    if (node.op == Op::normal) node.index = normal_count++;
  }
  for (NodeId* result : results) renumber(*result);
  std::ranges::for_each(graph.calls, renumber);
  return graph;
}

}  // namespace ludyn::language
