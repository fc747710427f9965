// Evaluates one player's expression graph node by node, with forward derivatives.
#pragma once

#include <functional>
#include <memory>

#include "language/definition.hpp"
#include "reference/formulas.hpp"

namespace ludyn::reference {

struct NodeValue {
  Jet jet;               ///< a scalar fills all of the player's entries
  double magnitude = 0;  ///< the largest finite magnitude from which it was computed
  /// Whether it is within the margin of a discontinuity, or is in a sum with such a node.
  bool is_near_branch = false;
};

struct GraphInputs {
  std::size_t action_count, jet_size;
  double q;  ///< of the regularizer
  std::span<const double> parameters;
  /// Supplies the `state`, `strategy`, `start`, `time` and `normal` nodes.
  std::function<NodeValue(const language::Node&)> read_leaf;
  /// Another back end's value of a branch node, or an empty span. It is adopted where the distance
  /// from the discontinuity is at most `margin` times the magnitude of the operands.
  std::function<std::span<const double>(language::NodeId)> get_recorded_branch;
  double margin;
};

class GraphEvaluator {
 public:
  GraphEvaluator(const language::Graph& graph, GraphInputs inputs);

  /// The node has no free indices, and the calls on which it depends have their payoffs.
  const NodeValue& evaluate_node(language::NodeId id) { return *evaluate_in_sum(id, {}); }
  const NodeValue& evaluate_argument(int call) {
    return evaluate_node(graph_.nodes[graph_.calls[call]].operands[0]);
  }
  void set_payoffs(int call, NodeValue payoffs);

 private:
  /// The action of each enclosing sum, by depth.
  using SumIndices = std::array<std::size_t, language::kMaxSumDepth>;
  using SharedValue = std::shared_ptr<const NodeValue>;
  using Operands = std::array<SharedValue, 3>;

  SharedValue evaluate_in_sum(language::NodeId id, const SumIndices& indices);
  NodeValue compute_leaf(const language::Node& node) const;
  NodeValue compute_sum_over(const language::Node& node, SumIndices indices);
  NodeValue compute_operation(const language::Node& node, const Operands& operands,
                              const SumIndices& indices) const;
  bool is_near_discontinuity(language::Op op, const Operands& operands) const;
  void follow_branch(language::NodeId id, const Operands& operands, Vector& values) const;

  const language::Graph& graph_;
  GraphInputs inputs_;
  std::vector<SharedValue> values_;  // of the nodes without free indices
};

}  // namespace ludyn::reference
