#include "compiler/sections.hpp"

#include <algorithm>

namespace ludyn::compiler {

using language::Definition;
using language::Graph;
using language::Node;
using language::Op;

StepperSections::StepperSections(Compilation& compilation, const math::WrittenParams& layout)
    : compilation_(compilation),
      request_(compilation.request),
      graph_(compilation.graph),
      layout_(layout) {
  for (int j = 0; j < compilation.state_count; ++j) add_state(j);
  for (int j = 0; j < layout.observation_count; ++j) {
    observations_.push_back(
        add_accumulator(Extent::scalar, math::kWrittenField, layout.observation_row() + j));
  }
  sections[math::kStoreSection].stores.push_back(
      {math::kStore, math::kWrittenField, layout.strategy_row(), read(strategy_)});
  request_.rules[0]->is_flow ? add_flow() : add_discrete_step();
}

void StepperSections::add_state(int index) {
  const Extent extent = compilation_.get_state_extent(index);
  const bool is_assigned = compilation_.is_state_assigned(index);
  const bool is_scores = request_.score_form && request_.score_form->state == index;
  const bool is_strategy = std::ranges::all_of(request_.rules, [&](const Definition* rule) {
    return language::find_strategy_state(*rule) == index;
  });
  const Variable variable = is_scores     ? Variable{math::kScoreIncrementSlot, extent}
                            : is_strategy ? strategy_
                                          : graph_.add_variable(extent);
  Value loaded =
      graph_.load(math::kWrittenField, index, extent == Extent::scalar ? extent : Extent::vector);
  if (extent == Extent::relative)
    loaded =
        is_scores ? graph_.make_constant(0) : loaded - make_element(loaded, math::kPivotElement);
  assign(math::kLoadSection, variable, loaded);
  if (is_assigned && !is_scores) {
    sections[math::kStoreSection].stores.push_back(
        {math::kStore, math::kWrittenField, index,
         normalize_shift(compilation_, index, read(variable))});
  }

  JetVariable& variables = states_.emplace_back(1, variable);
  Jet& jet = loaded_states_.emplace_back(make_constant_jet(loaded, 1 + request_.pass_directions));
  for (int d = 0; is_assigned && d < request_.pass_directions; ++d) {
    const int row = d * compilation_.state_count + index;
    variables.push_back(graph_.add_variable(extent));
    jet[1 + d] = graph_.load(math::kTangentField, row, extent);
    assign(math::kLoadSection, variables.back(), jet[1 + d]);
    sections[math::kStoreTangentsSection].stores.push_back(
        {math::kStore, math::kTangentField, row, read(variables.back())});
  }
}

Jet StepperSections::read(const JetVariable& variables) const {
  Jet jet = make_constant_jet(read(variables[0]), 1 + request_.pass_directions);
  for (std::size_t d = 1; d < variables.size(); ++d) jet[d] = read(variables[d]);
  return jet;
}

// A state that is the strategy shares its variable, so both may be assigned the same value.
void StepperSections::assign(int section, const Variable& variable, Value value) {
  std::vector<Assignment>& assignments = sections[section].assignments;
  const auto get_id = [&](const Assignment& assignment) { return read(assignment.variable).id(); };
  if (!std::ranges::contains(assignments, read(variable).id(), get_id))
    assignments.push_back({variable, value});
}

Variable StepperSections::add_accumulator(Extent extent, math::StateField field, int row) {
  const Variable sum = graph_.add_variable(extent);
  assign(math::kLoadSection, sum, graph_.make_constant(0));
  sections[math::kStoreSection].stores.push_back({math::kAccumulate, field, row, read(sum)});
  return sum;
}

void StepperSections::track_validity(int section, Value is_valid, Value duration) {
  const Variable validity{math::kIsValidSlot, Extent::scalar};
  const Variable valid_duration = graph_.add_variable(Extent::scalar);
  assign(math::kLoadSection, validity, graph_.make_constant(1));
  assign(math::kLoadSection, valid_duration, graph_.make_constant(0));
  assign(section, valid_duration, read(valid_duration) + duration * read(validity));
  assign(section, validity, read(validity) * is_valid);
  sections[math::kStoreSection].stores.push_back({math::kStoreFailure, math::kWrittenField,
                                                  layout_.failure_row(), read(validity),
                                                  read(valid_duration)});
}

Frame StepperSections::make_frame(std::vector<Jet> states, Value time) const {
  return {std::move(states),
          {},
          make_constant_jet(time, 1 + request_.pass_directions),
          request_.score_form.has_value()};
}

Jet make_rest_jet(Compilation& compilation, const std::vector<Jet>& states, const Jet& strategy) {
  ExpressionGraph& graph = compilation.graph;
  return compilation.merge_jets([&](int rule) {
    const int index = language::find_rest_state(*compilation.request.rules[rule]);
    if (index < 0) return strategy;
    const auto mask = [&](Value a) {
      return select_less(graph.make_constant(-math::infinity()), states[index][0], a,
                         graph.make_constant(0));
    };
    const bool is_shift_free =
        compilation.shifts[rule].states[index] == language::StateKind::shift_free;
    const Value count = make_sum(mask(graph.make_constant(1)));
    return map_components(
        [&](Value a) { return mask(is_shift_free ? a - make_sum(mask(a)) / count : a); },
        states[index]);
  });
}

Value make_simplex_test(Value x, bool is_nonnegative) {
  ExpressionGraph& graph = x.graph();
  const Value zero = graph.make_constant(0);
  const Value excess = -1 + make_sum(x);
  const Value deficit = is_nonnegative ? zero : make_sum(make_minimum(x, zero));
  const Value tolerance = graph.make_input(kSimplexTolerance);
  return select_less(excess * excess + deficit * deficit, tolerance * tolerance,
                     graph.make_constant(1), zero);
}

CheckedStrategy check_strategy(Compilation& compilation, Graph Definition::* graph, Value strategy,
                               std::vector<Jet>& states) {
  const auto& rules = compilation.request.rules;
  const auto is_known_probability = [&](const Definition* rule) {
    const int index = language::find_strategy_state(*rule);
    if (index < 0)
      return is_probability_vector(*rule, rule->strategy, std::ssize(rule->strategy.nodes) - 1);
    const language::State& state = rule->states[index];
    return graph == &Definition::step &&
           (state.update == language::kNoNode ||
            (!rule->is_flow && is_probability_vector(*rule, rule->step, state.update)));
  };
  const Value zero = compilation.graph.make_constant(0);
  const bool has_floor = compilation.request.has_probability_floor && graph == &Definition::step;
  const Value floor =
      has_floor ? select_positive(compilation.graph.read({math::kStrategySlot, Extent::vector}),
                                  compilation.graph.make_constant(1e-250), zero)
                : zero;
  const Value positive_part = make_maximum(strategy, floor);
  const Value clipped = positive_part / make_sum(positive_part);
  const auto get_clipped_state = [&](int rule) {
    return is_known_probability(rules[rule]) && !has_floor
               ? -1
               : language::find_strategy_state(*rules[rule]);
  };
  for (int j = 0; j < std::ssize(states); ++j) {
    states[j][0] = compilation.merge_rules(
        [&](int rule) { return get_clipped_state(rule) == j ? clipped : states[j][0]; });
  }
  return {compilation.merge_rules(
              [&](int rule) { return get_clipped_state(rule) >= 0 ? clipped : strategy; }),
          make_simplex_test(strategy, std::ranges::all_of(rules, is_known_probability))};
}

bool is_probability_vector(const Definition& rule, const Graph& graph, language::NodeId id) {
  const Node& node = graph.nodes[id];
  if (node.op != Op::normalize) return language::find_simplex_nodes(rule, graph)[id];
  const auto is_nonnegative_constant = [&](language::NodeId operand) {
    return operand != language::kNoNode && graph.nodes[operand].op == Op::constant &&
           graph.nodes[operand].value >= 0;
  };
  const Node& weights = graph.nodes[node.operands[0]];
  return weights.op == Op::exp || weights.op == Op::abs ||
         (weights.op == Op::max && std::ranges::any_of(weights.operands, is_nonnegative_constant));
}

bool presents_probabilities(const Request& request) {
  return std::ranges::all_of(request.rules, [](const Definition* rule) {
    return std::ranges::all_of(rule->step.calls, [&](language::NodeId call) {
      return is_probability_vector(*rule, rule->step, rule->step.nodes[call].operands[0]);
    });
  });
}

Value normalize_shift(Compilation& compilation, int index, Value state) {
  return compilation.merge_rules([&](int rule) {
    const bool is_shift_free =
        compilation.find_state(rule, index) != nullptr &&
        compilation.shifts[rule].states[index] == language::StateKind::shift_free;
    return is_shift_free ? state - make_max_entry(state) : state;
  });
}

std::vector<Branch> list_branches(const Definition& rule) {
  std::vector<Branch> branches;
  if (rule.is_flow) return branches;
  for (const auto graph : {&Definition::initial, &Definition::strategy, &Definition::step}) {
    for (const language::NodeId node : language::find_branches(rule.*graph))
      branches.push_back({graph, node});
  }
  return branches;
}

}  // namespace ludyn::compiler
