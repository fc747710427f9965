// The step of a discrete rule.

#include "compiler/sections.hpp"

namespace ludyn::compiler {

void StepperSections::add_discrete_step() {
  using language::Definition;
  const Value one = graph_.make_constant(1);
  JetVariable strategy{strategy_};
  assign(math::kLoadSection, strategy_,
         graph_.load(math::kWrittenField, layout_.strategy_row(), Extent::vector));
  for (int d = 1; d <= request_.pass_directions; ++d) {
    Translator loaded(compilation_, &Definition::strategy, make_frame(loaded_states_, read(time_)));
    strategy.push_back(graph_.add_variable(Extent::vector));
    assign(math::kLoadSection, strategy.back(), loaded.translate_strategy()[d]);
  }
  // Another rule's projection could leave a level of NaN.
  if (request_.rules.size() == 1 && (contains_op(request_.rules[0]->step, language::Op::project) ||
                                     request_.common_choice == math::kEuclidean)) {
    compilation_.projection_level = graph_.add_variable(Extent::scalar);
    assign(math::kLoadSection, *compilation_.projection_level, graph_.make_constant(0));
  }

  Frame frame = make_frame({}, read(time_));
  for (const JetVariable& state : states_) frame.states.push_back(read(state));
  frame.strategy = read(strategy);
  Translator step(compilation_, &Definition::step, frame);
  std::vector<Jet> states = step.translate_states();
  Translator choice(compilation_, &Definition::strategy, make_frame(states, 1 + read(time_)));
  Jet next_strategy = choice.translate_strategy();
  auto [checked, is_valid] =
      check_strategy(compilation_, &Definition::step, next_strategy[0], states);
  next_strategy[0] = checked;

  if (request_.needs_averages) {
    const Translator::Call& played = step.translate_call(step.count_calls() - 1);
    sections[math::kStepSection].effects.push_back(played.relative[0]);
    if (!presents_probabilities(request_))
      is_valid = is_valid * make_simplex_test(played.argument[0], false);
  }
  for (std::size_t j = 0; j < observations_.size(); ++j) {
    assign_in_turn(observations_[j], read(observations_[j]) +
                                         step.translate_observation(request_.observation_names[j]));
  }
  if (request_.needs_velocity) {
    const Variable velocity{math::kVelocitySlot, Extent::vector};
    assign(math::kLoadSection, velocity, graph_.make_constant(math::infinity()));
    std::vector<Jet> changes(states.size());
    for (std::size_t j = 0; j < states.size(); ++j)
      changes[j] = {states[j][0], states[j][0] - frame.states[j][0]};
    const Jet rest = make_rest_jet(compilation_, changes, {checked, checked - read(strategy_)});
    const double epsilon = request_.is_f32 ? math::kEpsilon<float> : math::kEpsilon<double>;
    const Value rounding = 4 * epsilon * make_max_entry(make_magnitude(rest[0]));
    assign_in_turn(velocity,
                   make_maximum(make_magnitude(rest[1]) - rounding, graph_.make_constant(0)));
  }
  for (std::size_t j = 0; j < states_.size(); ++j) {
    for (std::size_t d = 0; d < states_[j].size(); ++d) assign_in_turn(states_[j][d], states[j][d]);
  }
  for (std::size_t d = 0; d < strategy.size(); ++d) assign_in_turn(strategy[d], next_strategy[d]);
  add_branches(step, choice);
  if (request_.checks_strategy) {
    const Value is_active =
        request_.is_alternating ? read({math::kIsActiveSlot, Extent::scalar}) : one;
    track_validity(math::kStepSection,
                   request_.is_alternating ? select_positive(is_active, is_valid, one) : is_valid,
                   is_active);
  }

  for (const auto& [call, variable] : compilation_.normals) {
    assign(math::kDrawSection, variable,
           graph_.add({.opcode = math::kNormal, .extent = Extent::vector, .index = call}));
  }
}

// The audit reads these, so that the reference can follow a branch that rounding decides.
void StepperSections::add_branches(Translator& step, Translator& strategy) {
  using language::Definition;
  for (int j = 0; j < layout_.branch_count; ++j) {
    const Variable branch = graph_.add_variable(Extent::vector);
    const int row = layout_.branch_row() + j;
    assign(math::kLoadSection, branch, graph_.load(math::kWrittenField, row, Extent::vector));
    sections[math::kStoreSection].stores.push_back(
        {math::kStore, math::kWrittenField, row, read(branch)});
    assign_in_turn(branch, compilation_.merge_rules([&](int rule) {
      const std::vector<Branch> branches = list_branches(*request_.rules[rule]);
      if (j >= std::ssize(branches) || branches[j].graph == &Definition::initial)
        return read(branch);
      Translator& translator = branches[j].graph == &Definition::step ? step : strategy;
      return translator.translate(rule, branches[j].node)[0];
    }));
  }
}

void StepperSections::assign_in_turn(const Variable& variable, Value value) {
  if (request_.is_alternating)
    value = select_positive(read({math::kIsActiveSlot, Extent::scalar}), value, read(variable));
  assign(math::kStepSection, variable, value);
}

}  // namespace ludyn::compiler
