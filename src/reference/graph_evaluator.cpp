#include "reference/graph_evaluator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/operations.hpp"

namespace ludyn::reference {
namespace {

using language::Node;
using language::NodeId;
using language::Op;

bool is_comparison(Op op) {
  return op == Op::less || op == Op::less_equal || op == Op::equal || op == Op::not_equal;
}

/// Whether entry `index` of two operands differs by at most `margin` times their magnitude.
bool are_entries_close(const NodeValue& a, const NodeValue& b, std::size_t index, double margin) {
  return std::abs(a.jet[0][index] - b.jet[0][index]) <= margin * std::max(a.magnitude, b.magnitude);
}

/// The smallest entry that is within `margin` of the maximum.
double compute_near_maximum(const NodeValue& value, double margin) {
  return std::ranges::max(value.jet[0]) - margin * value.magnitude;
}

}  // namespace

GraphEvaluator::GraphEvaluator(const language::Graph& graph, GraphInputs inputs)
    : graph_(graph), inputs_(std::move(inputs)), values_(graph.nodes.size()) {}

void GraphEvaluator::set_payoffs(int call, NodeValue payoffs) {
  payoffs.magnitude = std::max(payoffs.magnitude, compute_max_magnitude(payoffs.jet[0]));
  values_[graph_.calls[call]] = std::make_shared<NodeValue>(std::move(payoffs));
}

GraphEvaluator::SharedValue GraphEvaluator::evaluate_in_sum(NodeId id, const SumIndices& indices) {
  if (values_[id]) return values_[id];
  const Node& node = graph_.nodes[id];
  Operands operands;
  NodeValue value;
  if (node.operands[0] == language::kNoNode) {
    value = compute_leaf(node);
  } else if (node.op == Op::sum_over) {
    value = compute_sum_over(node, indices);
  } else {
    for (std::size_t k = 0; k < operands.size() && node.operands[k] != language::kNoNode; ++k)
      operands[k] = evaluate_in_sum(node.operands[k], indices);
    value = compute_operation(node, operands, indices);
  }
  if (node.free_indices == 0 && std::exchange(value.is_near_branch, false))
    follow_branch(id, operands, value.jet[0]);
  value.magnitude = std::max(value.magnitude, compute_max_magnitude(value.jet[0]));
  auto result = std::make_shared<const NodeValue>(std::move(value));
  if (node.free_indices == 0) values_[id] = result;
  return result;
}

NodeValue GraphEvaluator::compute_leaf(const Node& node) const {
  const auto make_constant = [&](double constant) {
    NodeValue value{Jet(inputs_.jet_size, Vector(inputs_.action_count))};
    std::ranges::fill(value.jet[0], constant);
    return value;
  };
  switch (node.op) {
    case Op::constant:
      return make_constant(node.value);
    case Op::parameter:
      return make_constant(inputs_.parameters[node.index]);
    case Op::action_count:
      return make_constant(static_cast<double>(inputs_.action_count));
    case Op::uniform:
      return make_constant(1 / static_cast<double>(inputs_.action_count));
    default:
      return inputs_.read_leaf(node);
  }
}

NodeValue GraphEvaluator::compute_sum_over(const Node& node, SumIndices indices) {
  NodeValue sum{Jet(inputs_.jet_size, Vector(inputs_.action_count))};
  for (std::size_t b = 0; b < inputs_.action_count; ++b) {
    indices[node.index] = b;
    const SharedValue term = evaluate_in_sum(node.operands[0], indices);
    sum.jet = add_scaled(std::move(sum.jet), 1, term->jet);
    sum.magnitude = std::max(sum.magnitude, term->magnitude);
    sum.is_near_branch = sum.is_near_branch || term->is_near_branch;
  }
  return sum;
}

NodeValue GraphEvaluator::compute_operation(const Node& node, const Operands& operands,
                                            const SumIndices& indices) const {
  NodeValue value{{}, 0, is_near_discontinuity(node.op, operands)};
  JetOperands jets{};
  for (std::size_t k = 0; k < operands.size() && operands[k]; ++k) {
    jets[k] = &operands[k]->jet;
    // A product's rounding error is relative to each factor's, times the other factor.
    const bool is_product = node.op == Op::multiply || node.op == Op::dot;
    const double factor =
        is_product ? std::min(1.0, compute_max_magnitude(operands[1 - k]->jet[0])) : 1;
    value.magnitude = std::max(value.magnitude, factor * operands[k]->magnitude);
    value.is_near_branch = value.is_near_branch || operands[k]->is_near_branch;
  }
  value.jet = node.op == Op::element ? broadcast_entry(*jets[0], indices[node.index])
                                     : apply_operation(node.op, jets, inputs_.q);
  return value;
}

bool GraphEvaluator::is_near_discontinuity(Op op, const Operands& operands) const {
  const NodeValue& first = *operands[0];
  if (op == Op::normalize)
    return std::abs(compute_sum(first.jet[0])) <= inputs_.margin * first.magnitude;
  if (op == Op::best_response) {
    const double level = compute_near_maximum(first, inputs_.margin);
    return std::ranges::count_if(first.jet[0], [&](double entry) { return entry >= level; }) > 1;
  }
  for (std::size_t a = 0; is_comparison(op) && a < inputs_.action_count; ++a) {
    if (are_entries_close(first, *operands[1], a, inputs_.margin)) return true;
  }
  return false;
}

// A record that the operation cannot produce is ignored, so that the comparison detects it.
void GraphEvaluator::follow_branch(NodeId id, const Operands& operands, Vector& values) const {
  const std::span<const double> recorded = inputs_.get_recorded_branch(id);
  if (recorded.empty()) return;
  const Op op = graph_.nodes[id].op;
  if (op == Op::best_response) {
    const auto action = std::ranges::max_element(recorded) - recorded.begin();
    if (!(operands[0]->jet[0][action] >= compute_near_maximum(*operands[0], inputs_.margin)))
      return;
    std::ranges::fill(values, 0);
    values[action] = 1;
    return;
  }
  for (std::size_t a = 0; a < values.size(); ++a) {
    const bool is_adopted =
        is_comparison(op) ? (recorded[a] == 0 || recorded[a] == 1) &&
                                are_entries_close(*operands[0], *operands[1], a, inputs_.margin)
                          : std::isfinite(recorded[a]);
    if (is_adopted) values[a] = recorded[a];
  }
  if (op == Op::normalize) values = scale_vector(values, 1 / compute_sum(values));  // it may be f32
}

}  // namespace ludyn::reference
