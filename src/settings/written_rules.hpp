// Queries on the written rules of resolved settings.
#pragma once

#include "language/definition.hpp"
#include "ludyn/settings.hpp"

namespace ludyn {

/// The value of each parameter of a player's rule, in the order of their declarations.
std::vector<double> get_rule_parameters(const Learning& learning, int player);

/// Returns nullptr if `rule` does not declare the parameter.
const language::Parameter* find_parameter(const LearningRule& rule, std::string_view name);

/// Each player's value of the parameter `name`, or nullopt if its rule does not declare it.
std::vector<std::optional<double>> get_declared_values(const Learning& learning,
                                                       const std::string& name);

/// The parameters that any player's rule declares, in the order of their first appearance.
std::vector<std::string> list_parameter_names(const Learning& learning);

/// The names that any player's rule observes, in the order of their first appearance.
std::vector<std::string> list_observation_names(const Learning& learning);

/// Whether any player's rule declares `criterion = fixed_point`.
bool has_fixed_point_criterion(const Learning& learning);

/// Whether any player's rule calls `choice` or `scores`.
bool uses_regularizer(const Learning& learning);

/// `flow`, or `ftrl` for a discrete rule.
Dynamics get_dynamics(const LearningRule& rule);

/// The name of the built-in rule or of the players' common rule, or their names joined by commas.
std::string get_dynamics_name(const Learning& learning);

}  // namespace ludyn
