// Properties that follow from the structure of a rule.
#pragma once

#include <functional>

#include "language/definition.hpp"

namespace ludyn::language {

enum class StateKind {
  constant,  ///< never assigned
  scalar,
  simplex,     ///< its entries sum to 1
  shift_free,  ///< adding a number to all its entries changes no strategy and no observation
  general,
};

struct ShiftAnalysis {
  std::vector<StateKind> states;
  /// Per call of `payoffs`: whether adding a number to its entries changes only shift-free states.
  std::vector<bool> is_initial_call_shift_free, is_step_call_shift_free;
};

/// It is conservative: a state that it cannot prove to be special is `general`.
ShiftAnalysis analyze_shifts(const Definition& rule);

/// The number of the state that is the strategy, or -1.
int find_strategy_state(const Definition& rule);

/// The state whose speed is the fixed-point residual: the first assigned vector that the strategy
/// reads. If there is none it is -1, and the strategy's own speed is used.
int find_rest_state(const Definition& rule);

/// Per node: whether it or anything that it is computed from satisfies `is_source`.
std::vector<bool> find_dependents(const Graph& graph,
                                  const std::function<bool(const Node&)>& is_source);

/// Per node: whether it is a probability vector by construction, or because it is the strategy.
std::vector<bool> find_simplex_nodes(const Definition& rule, const Graph& graph);

/// The nodes at which rounding can select another branch, in ascending order: comparisons,
/// `best_response` and `normalize`. One with free indices is replaced by the nearest users that
/// have none, which are sums.
std::vector<NodeId> find_branches(const Graph& graph);

bool contains_op(const Graph& graph, Op op);
bool contains_op(const Definition& rule, Op op);

/// Whether the derivative of a flow can jump, because it has a comparison or `best_response`.
bool is_discontinuous(const Definition& rule);
/// Whether the derivative or an observation can.
bool has_jump(const Definition& rule);

}  // namespace ludyn::language
