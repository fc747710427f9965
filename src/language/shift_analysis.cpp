// Finds the sources, which are states and calls of `payoffs`, whose common shift has no effect.
// Each source is shifted by an arbitrary number c in turn, and the shift is propagated through the
// graphs. A node then changes by a multiple of c that is equal in all its entries, or irregularly.

#include <algorithm>
#include <cmath>
#include <optional>

#include "language/properties.hpp"

namespace ludyn::language {
namespace {

/// The multiple of c: NaN if it depends on other values, and empty if the change is irregular.
using Shift = std::optional<double>;
constexpr double kVariable = NAN;

Shift scale_shift(const Shift& shift, const Node& factor, bool is_divisor) {
  if (!shift || factor.is_vector) return std::nullopt;
  if (factor.op != Op::constant) return kVariable;
  return is_divisor ? *shift / factor.value : *shift * factor.value;
}

/// `shifts` holds those of the earlier nodes. Some operand's is nonzero, and none is irregular.
Shift propagate_shift(const Node& node, const Graph& graph, const std::vector<Shift>& shifts,
                      const std::vector<bool>& is_simplex) {
  const auto [first, second, third] = node.operands;
  const auto get_shift = [&](NodeId id) { return id == kNoNode ? 0 : *shifts[id]; };
  const auto has_unit_sum = [&](NodeId id) {
    return is_simplex[id] || graph.nodes[id].op == Op::normalize;
  };
  const double a = get_shift(first);
  const double b = get_shift(second);
  using enum Op;
  switch (node.op) {
    case add:
      return a + b;
    case subtract:
      return a - b;
    case multiply:
      if (a == 0) return scale_shift(b, graph.nodes[first], false);
      [[fallthrough]];
    case divide:
      return b == 0 ? scale_shift(a, graph.nodes[second], node.op == divide) : std::nullopt;
    case less:
    case less_equal:
    case equal:
    case not_equal:
      return a == b ? Shift(0) : std::nullopt;
    case min:
    case max:
      return a == b ? Shift(a) : std::nullopt;
    case where:
      if (a != 0) return std::nullopt;
      if (b == get_shift(third)) return b;
      return graph.nodes[first].is_vector ? std::nullopt : Shift(kVariable);
    case sum:
      return kVariable;
    case min_entry:
    case max_entry:
    case element:
    case broadcast:
      return a;
    case dot:
      if (b == 0 && has_unit_sum(second)) return a;
      return a == 0 && has_unit_sum(first) ? Shift(b) : std::nullopt;
    case softmax:
    case project:
    case choice:
    case best_response:
      return 0;
    default:
      return std::nullopt;
  }
}

std::vector<Shift> propagate_shifts(const Definition& rule, const Graph& graph, Op source,
                                    int index) {
  const std::vector<bool> is_simplex = find_simplex_nodes(rule, graph);
  std::vector<Shift> shifts;
  for (const Node& node : graph.nodes) {
    const auto has_operand = [&](const auto& predicate) {
      return std::ranges::any_of(node.operands,
                                 [&](NodeId id) { return id != kNoNode && predicate(shifts[id]); });
    };
    if (node.op == source && node.index == index) {
      shifts.emplace_back(1);
    } else if (has_operand([](const Shift& shift) { return !shift; })) {
      shifts.emplace_back();
    } else if (has_operand([](const Shift& shift) { return shift != 0; })) {
      shifts.push_back(propagate_shift(node, graph, shifts, is_simplex));
    } else {
      shifts.emplace_back(0);
    }
  }
  return shifts;
}

/// Whether shifting a source in `graph` only shifts the states that `kinds` marks as shift-free.
bool is_shift_absorbed(const Definition& rule, const Graph& graph, Op source, int index,
                       const std::vector<StateKind>& kinds) {
  const std::vector<Shift> shifts = propagate_shifts(rule, graph, source, index);
  if (&graph == &rule.strategy) return shifts.back() == 0;
  const bool is_step = &graph == &rule.step;
  for (std::size_t j = 0; j < kinds.size(); ++j) {
    const NodeId id = is_step ? rule.states[j].update : rule.states[j].initial;
    if (id != kNoNode && shifts[id] != 0 && !(shifts[id] && kinds[j] == StateKind::shift_free))
      return false;
  }
  const auto is_observed = [&](const Observation& observation) {
    return shifts[observation.value] != 0;
  };
  const auto is_presented = [&](NodeId call) { return shifts[graph.nodes[call].operands[0]] != 0; };
  return !(is_step && std::ranges::any_of(rule.observations, is_observed)) &&
         std::ranges::none_of(graph.calls, is_presented);
}

/// Whether anything but a state's own update depends on it. If not, it exists to be reported.
bool is_state_read(const Definition& rule, int index) {
  const auto is_own_leaf = [&](const Node& node) {
    return node.op == Op::state && node.index == index;
  };
  const std::vector<bool> depends = find_dependents(rule.step, is_own_leaf);
  const auto is_dependent = [&](NodeId id) { return id != kNoNode && depends[id]; };
  return std::ranges::any_of(rule.strategy.nodes, is_own_leaf) ||
         std::ranges::any_of(rule.step.calls, is_dependent) ||
         std::ranges::any_of(rule.observations, is_dependent, &Observation::value) ||
         std::ranges::any_of(rule.states, [&](const State& state) {
           return &state != &rule.states[index] && is_dependent(state.update);
         });
}

StateKind guess_state_kind(const Definition& rule, int index) {
  const State& state = rule.states[index];
  if (state.update == kNoNode) return StateKind::constant;
  if (!state.is_vector) return StateKind::scalar;
  const Graph leaf{{Node{.op = Op::state, .is_vector = true, .index = index}}, {}};
  if (find_simplex_nodes(rule, leaf)[0]) return StateKind::simplex;
  return is_state_read(rule, index) ? StateKind::shift_free : StateKind::general;
}

}  // namespace

// The states are the greatest fixed point: all are assumed to be shift-free until that is refuted.
ShiftAnalysis analyze_shifts(const Definition& rule) {
  ShiftAnalysis analysis;
  std::vector<StateKind>& kinds = analysis.states;
  for (int j = 0; j < std::ssize(rule.states); ++j) kinds.push_back(guess_state_kind(rule, j));
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (int j = 0; j < std::ssize(kinds); ++j) {
      if (kinds[j] != StateKind::shift_free ||
          (is_shift_absorbed(rule, rule.strategy, Op::state, j, kinds) &&
           is_shift_absorbed(rule, rule.step, Op::state, j, kinds)))
        continue;
      kinds[j] = StateKind::general;
      has_changed = true;
    }
  }
  const auto analyze_calls = [&](const Graph& graph) {
    std::vector<bool> is_free(graph.calls.size());
    for (int call = 0; call < std::ssize(graph.calls); ++call)
      is_free[call] = is_shift_absorbed(rule, graph, Op::payoffs, call, kinds);
    return is_free;
  };
  analysis.is_initial_call_shift_free = analyze_calls(rule.initial);
  analysis.is_step_call_shift_free = analyze_calls(rule.step);
  return analysis;
}

}  // namespace ludyn::language
