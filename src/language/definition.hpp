// A parsed and type-checked rule: expression graphs that say what one player does.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace ludyn::language {

enum class Op {
  // Leaves.
  constant,   ///< `value`
  parameter,  ///< number `index`
  state,      ///< number `index`, before the step
  strategy,   ///< before the step
  start,
  time,
  action_count,
  uniform,
  normal,  ///< call number `index` in its graph

  // Elementwise, with scalars broadcast. A comparison gives 0 or 1.
  add,
  subtract,
  multiply,
  divide,
  power,
  less,
  less_equal,
  equal,
  not_equal,
  where,
  min,
  max,
  exp,
  log,
  sqrt,
  abs,
  sin,
  cos,
  tanh,

  // Their operands are vectors. A scalar argument is first broadcast.
  sum,
  min_entry,
  max_entry,
  dot,      ///< also the form of sum(a * b), for vectors a and b
  element,  ///< v[b], where b belongs to the `sum_over` at depth `index`
  payoffs,  ///< call number `index` in its graph
  softmax,
  project,
  choice,
  scores,
  best_response,
  normalize,

  broadcast,  ///< a scalar as a vector
  sum_over,   ///< sum(b: operand), where `index` is the number of such sums that enclose it
};

using NodeId = int;
inline constexpr NodeId kNoNode = -1;

struct Node {
  Op op;
  bool is_vector;
  std::array<NodeId, 3> operands{kNoNode, kNoNode, kNoNode};
  int index = 0;
  double value = 0;
  int free_indices = 0;  ///< bit d is set if it depends on the action of the sum at depth d

  bool operator==(const Node&) const = default;
};

/// Operands precede their users. Every node is needed by a result or by a call.
struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeId> calls;  ///< of `payoffs`, in order; none has free indices

  bool operator==(const Graph&) const = default;
};

struct Parameter {
  std::string name;
  double default_value;

  bool operator==(const Parameter&) const = default;
};

/// Its nodes have its type.
struct State {
  std::string name;
  bool is_vector;
  NodeId initial;  ///< in Definition::initial
  /// In Definition::step: its next value, or its derivative. kNoNode if it is never assigned.
  NodeId update;

  bool operator==(const State&) const = default;
};

struct Observation {
  std::string name;
  NodeId value;  ///< a scalar in Definition::step

  bool operator==(const Observation&) const = default;
};

struct Definition {
  bool is_flow = false;
  bool has_fixed_point_criterion = false;
  std::vector<Parameter> parameters;
  /// If `start` is used outside the initial values, it is the last state, named "start".
  std::vector<State> states;
  std::vector<Observation> observations;

  /// It has the only `start` nodes, and no `state` or `strategy` nodes. `time` is 1, or 0 in a
  /// flow.
  Graph initial;
  /// Its last node is the strategy. It has no `strategy`, `payoffs` or `normal` nodes. In a
  /// discrete rule, `time` is the number of the next step.
  Graph strategy;
  Graph step;  ///< a flow has no `normal` nodes

  bool operator==(const Definition&) const = default;
};

// The limits of one rule.
inline constexpr int kMaxNodeCount = 1000;  ///< over the three graphs
inline constexpr int kMaxParameterCount = 32;
inline constexpr int kMaxStateCount = 16;
inline constexpr int kMaxObservationCount = 16;
inline constexpr int kMaxCallCount = 16;  ///< per graph, of `payoffs` and also of `normal`
inline constexpr int kMaxSumDepth = 2;

}  // namespace ludyn::language
