#include "settings/written_rules.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "language/properties.hpp"

namespace ludyn {
namespace {

/// Appends the names of `declarations` that `names` lacks.
template <class Declaration>
void append_names(std::vector<std::string>& names, const std::vector<Declaration>& declarations) {
  for (const Declaration& declaration : declarations) {
    if (!std::ranges::contains(names, declaration.name)) names.push_back(declaration.name);
  }
}

}  // namespace

std::vector<double> get_rule_parameters(const Learning& learning, int player) {
  std::vector<double> values;
  for (const language::Parameter& parameter : learning.rules[player].definition().parameters)
    values.push_back(learning.parameters.at(parameter.name)[player]);
  return values;
}

const language::Parameter* find_parameter(const LearningRule& rule, std::string_view name) {
  const auto& parameters = rule.definition().parameters;
  const auto found = std::ranges::find(parameters, name, &language::Parameter::name);
  return found == parameters.end() ? nullptr : &*found;
}

std::vector<std::optional<double>> get_declared_values(const Learning& learning,
                                                       const std::string& name) {
  std::vector<std::optional<double>> values(learning.rules.size());
  for (std::size_t player = 0; player < values.size(); ++player) {
    if (find_parameter(learning.rules[player], name) != nullptr)
      values[player] = learning.parameters.at(name)[player];
  }
  return values;
}

std::vector<std::string> list_parameter_names(const Learning& learning) {
  std::vector<std::string> names;
  for (const LearningRule& rule : learning.rules) append_names(names, rule.definition().parameters);
  return names;
}

std::vector<std::string> list_observation_names(const Learning& learning) {
  std::vector<std::string> names;
  for (const LearningRule& rule : learning.rules)
    append_names(names, rule.definition().observations);
  return names;
}

bool has_fixed_point_criterion(const Learning& learning) {
  return std::ranges::any_of(learning.rules, [](const LearningRule& rule) {
    return rule.definition().has_fixed_point_criterion;
  });
}

bool uses_regularizer(const Learning& learning) {
  return std::ranges::any_of(learning.rules, [](const LearningRule& rule) {
    return contains_op(rule.definition(), language::Op::choice) ||
           contains_op(rule.definition(), language::Op::scores);
  });
}

Dynamics get_dynamics(const LearningRule& rule) {
  return rule.definition().is_flow ? Dynamics::flow : Dynamics::ftrl;
}

std::string get_dynamics_name(const Learning& learning) {
  if (learning.rules.empty()) return std::string(get_name(learning.dynamics));
  const LearningRule& first = learning.rules.front();
  const auto equals_first = [&](const LearningRule& rule) {
    return rule.name() == first.name() && rule == first;
  };
  if (std::ranges::all_of(learning.rules, equals_first)) return first.name();
  return fmt::to_string(
      fmt::join(learning.rules | std::views::transform(&LearningRule::name), ","));
}

}  // namespace ludyn
