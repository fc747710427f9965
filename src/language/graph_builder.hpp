#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>

#include "language/definition.hpp"

namespace ludyn::language {

/// Builds a graph in which identical nodes are merged, except calls of `payoffs` and `normal`.
class GraphBuilder {
 public:
  const Node& get_node(NodeId id) const { return graph_.nodes[id]; }
  int count_calls(Op op) const;

  NodeId add_constant(double value);
  NodeId add_state(int index, bool is_vector);
  /// Infers the node's type and free indices, broadcasts the scalar operands of an operation on
  /// vectors, numbers the calls, and rewrites sum(a * b) as dot(a, b). A condition of `where` that
  /// does not consist of comparisons is compared with 0, so that every jump is a comparison.
  NodeId add_operation(Op op, std::vector<NodeId> operands = {}, int index = 0);
  /// Returns `id`, or its broadcast if it is a scalar.
  NodeId to_vector(NodeId id);

  /// Returns the nodes that `results` and the calls of `payoffs` need, and renumbers `results`.
  /// Results that are kNoNode are ignored.
  Graph extract_graph(std::span<NodeId* const> results) const;

 private:
  NodeId insert_node(const Node& node);

  Graph graph_;
  std::vector<bool> is_boolean_;  ///< per node: a comparison, or a product, min or max of them
  int normal_count_ = 0;
  std::map<std::tuple<Op, std::array<NodeId, 3>, int, std::uint64_t>, NodeId> id_by_key_;
};

}  // namespace ludyn::language
