#include "compiler/score_form.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "language/properties.hpp"

namespace ludyn::compiler {
namespace {

using language::Definition;
using language::Graph;
using language::kNoNode;
using language::Node;
using language::NodeId;
using language::Op;

std::vector<Form> classify_nodes(const Graph& graph, const std::vector<bool>& is_call_shift_free,
                                 const std::vector<Form>& state_forms) {
  std::vector<Form> forms;
  const auto classify = [&](const Node& node) {
    using enum Form;
    if (node.op == Op::state) return state_forms[node.index];
    if (node.op == Op::payoffs) return is_call_shift_free[node.index] ? relative : other;
    if (node.op < Op::add || node.op > Op::divide) return other;
    const auto [first, second, unused] = node.operands;
    const Form a = forms[first];
    const Form b = forms[second];
    if (node.op == Op::add && a == relative) return b;
    if (node.op == Op::add || node.op == Op::subtract) return b == relative ? a : other;
    const bool is_scaled =
        (a == relative && !graph.nodes[second].is_vector) ||
        (b == relative && !graph.nodes[first].is_vector && node.op == Op::multiply);
    return is_scaled ? relative : other;
  };
  for (const Node& node : graph.nodes) forms.push_back(classify(node));
  return forms;
}

/// Whether it is a scalar or 0 times a vector, so that its entries are equal.
bool has_equal_entries(const Graph& graph, const Node& node) {
  const auto is_zero = [&](NodeId id) {
    return id != kNoNode && graph.nodes[id].op == Op::constant && graph.nodes[id].value == 0;
  };
  return node.op == Op::broadcast ||
         (node.op == Op::multiply && std::ranges::any_of(node.operands, is_zero));
}

/// A relative state holds recent payoffs. One that accumulated them could lose precision.
std::vector<Form> find_relative_states(const Definition& rule,
                                       const language::ShiftAnalysis& shifts) {
  std::vector<Form> forms(rule.states.size(), Form::other);
  const auto initial = classify_nodes(rule.initial, shifts.is_initial_call_shift_free, forms);
  const auto step = classify_nodes(rule.step, shifts.is_step_call_shift_free, forms);
  for (std::size_t j = 0; j < forms.size(); ++j) {
    const language::State& state = rule.states[j];
    if (shifts.states[j] == language::StateKind::shift_free &&
        step[state.update] == Form::relative &&
        (initial[state.initial] == Form::relative ||
         has_equal_entries(rule.initial, rule.initial.nodes[state.initial])))
      forms[j] = Form::relative;
  }
  return forms;
}

bool are_scores_only_chosen(const Graph& graph, const std::vector<Form>& forms, Op choice_synonym) {
  const auto is_scores = [&](NodeId id) { return id != kNoNode && forms[id] == Form::scores; };
  return std::ranges::all_of(std::views::zip(graph.nodes, forms), [&](const auto& entry) {
    const auto& [node, form] = entry;
    return form == Form::scores || node.op == Op::choice || node.op == choice_synonym ||
           std::ranges::none_of(node.operands, is_scores);
  });
}

struct Interval {
  double low = -INFINITY, high = INFINITY;

  double get_magnitude() const { return std::max(-low, high); }
};

Interval multiply_intervals(const Interval& a, const Interval& b) {
  const auto multiply = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] = std::minmax({multiply(a.low, b.low), multiply(a.low, b.high),
                                        multiply(a.high, b.low), multiply(a.high, b.high)});
  return {low, high};
}

/// Bounds each scalar, and each entry of a relative vector.
std::vector<Interval> bound_nodes(const Definition& rule, const Graph& graph,
                                  std::span<const Interval> states,
                                  std::span<const double> parameters, double gain) {
  const std::vector<bool> is_simplex = language::find_simplex_nodes(rule, graph);
  std::vector<Interval> bounds;
  const auto bound = [&](const Node& node) -> Interval {
    const auto get_bound = [&](int k) {
      return node.operands[k] == kNoNode ? Interval{} : bounds[node.operands[k]];
    };
    const Interval a = get_bound(0);
    const Interval b = get_bound(1);
    switch (node.op) {
      case Op::constant:
        return {node.value, node.value};
      case Op::parameter:
        return {parameters[node.index], parameters[node.index]};
      case Op::state:
        return states[node.index];
      case Op::time:
      case Op::action_count:
        return {1, INFINITY};
      case Op::payoffs:
        return is_simplex[node.operands[0]] ? Interval{-gain, gain} : Interval{};
      case Op::add:
        return {a.low + b.low, a.high + b.high};
      case Op::subtract:
        return {a.low - b.high, a.high - b.low};
      case Op::multiply:
        return multiply_intervals(a, b);
      case Op::divide:
        return b.low > 0 ? multiply_intervals(a, {1 / b.high, 1 / b.low}) : Interval{};
      case Op::sqrt:
        return a.low >= 0 ? Interval{std::sqrt(a.low), std::sqrt(a.high)} : Interval{};
      default:
        return {};
    }
  };
  for (const Node& node : graph.nodes) bounds.push_back(bound(node));
  return bounds;
}

}  // namespace

std::optional<ScoreForm> find_score_form(const Definition& rule, Op choice_synonym) {
  const language::ShiftAnalysis shifts = language::analyze_shifts(rule);
  const std::vector<Form> relative_states = find_relative_states(rule, shifts);
  for (int j = 0; j < std::ssize(rule.states); ++j) {
    if (shifts.states[j] != language::StateKind::shift_free || relative_states[j] != Form::other)
      continue;
    std::vector<Form> state_forms = relative_states;
    state_forms[j] = Form::scores;
    ScoreForm form{j,
                   {},
                   classify_nodes(rule.step, shifts.is_step_call_shift_free, state_forms),
                   classify_nodes(rule.strategy, {}, state_forms)};
    bool is_valid = are_scores_only_chosen(rule.step, form.step_forms, choice_synonym) &&
                    are_scores_only_chosen(rule.strategy, form.strategy_forms, choice_synonym);
    for (int k = 0; const language::State& state : rule.states) {
      const bool becomes_scores =
          state.update != kNoNode && form.step_forms[state.update] == Form::scores;
      form.is_relative_state.push_back(state_forms[k] == Form::relative);
      is_valid &= becomes_scores == (k++ == j);
    }
    if (is_valid) return form;
  }
  return std::nullopt;
}

double bound_score_change(const Definition& rule, const ScoreForm& form,
                          std::span<const double> parameters, double gain) {
  std::vector<Interval> states(rule.states.size());
  const auto bound_graph = [&](const Graph& graph) {
    return bound_nodes(rule, graph, states, parameters, gain);
  };
  const std::vector<Interval> initial = bound_graph(rule.initial);
  const std::vector<Interval> updates = bound_graph(rule.step);
  for (std::size_t j = 0; j < states.size(); ++j) {
    if (!form.is_relative_state[j]) continue;
    const language::State& state = rule.states[j];
    const bool begins_equal = has_equal_entries(rule.initial, rule.initial.nodes[state.initial]);
    const double magnitude = std::max(begins_equal ? 0 : initial[state.initial].get_magnitude(),
                                      updates[state.update].get_magnitude());
    states[j] = {-magnitude, magnitude};
  }
  states[form.state] = {0, 0};
  double change = 0;
  for (const auto& [graph, forms] :
       {std::tie(rule.step, form.step_forms), std::tie(rule.strategy, form.strategy_forms)}) {
    for (const auto& [bound, node_form] : std::views::zip(bound_graph(graph), forms)) {
      if (node_form != Form::scores) continue;
      if (!std::isfinite(bound.low + bound.high)) return INFINITY;
      change = std::max(change, bound.get_magnitude());
    }
  }
  return change;
}

}  // namespace ludyn::compiler
