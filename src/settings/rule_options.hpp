// The options that select written rules and set their parameters.
#pragma once

#include "settings/option_values.hpp"

namespace ludyn {

inline const Option kSetOption{
    .names = "--set",
    .type = OptionType::assignments,
    .placeholder = "NAME=LIST",
    .help = "Value of a written rule's parameter, for all players or for each; repeatable",
    .is_repeatable = true};

/// Each of `values` is a rule's text if it has a line break, and otherwise a comma-separated list
/// of names and files. A built-in name stands for its written form.
std::vector<LearningRule> load_rules(std::span<const std::string> values);

/// Reads --set, and for written rules also --temperature, into `learning.parameters`.
void read_rule_parameters(const OptionValues& values, Learning& learning);

}  // namespace ludyn
