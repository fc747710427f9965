#include "settings/rule_options.hpp"

#include <utility>

#include "formats/text.hpp"

namespace ludyn {
namespace {

struct ParameterAssignment {
  std::string name;
  std::vector<double> values;

  static ParameterAssignment parse(const std::string& text) {
    const std::vector<std::string> sides = split_list(text, '=');
    require(sides.size() == 2 && !sides[0].empty(),
            "{} is not NAME=LIST, as in mu=0.1 or mu=0.1,0.2; repeat the option for each parameter",
            formats::quote_excerpt(text));
    return {sides[0], parse_value<std::vector<double>>(sides[1])};
  }
};

}  // namespace

std::vector<LearningRule> load_rules(std::span<const std::string> values) {
  std::vector<LearningRule> rules;
  for (const std::string& value : values) {
    std::error_code ignored;
    if (value.contains('\n')) {
      rules.push_back(LearningRule::parse(
          value, values.size() == 1 ? "rule" : fmt::format("rule{}", rules.size() + 1)));
    } else if (std::filesystem::is_regular_file(value, ignored)) {  // its path may have a comma
      rules.push_back(LearningRule::load(value));
    } else {
      for (const std::string& name : split_list(value)) rules.push_back(LearningRule::load(name));
    }
  }
  return rules;
}

void read_rule_parameters(const OptionValues& values, Learning& learning) {
  auto assignments = values.get_all<ParameterAssignment>(kSetOption.names);
  if (!learning.rules.empty() && values.has("--temperature"))
    assignments.push_back({"temperature", std::exchange(learning.discount, {})});
  for (const auto& [name, list] : assignments) {
    require(learning.parameters.emplace(name, list).second,
            "the parameter {} is set twice; set it once", formats::quote_excerpt(name));
  }
}

}  // namespace ludyn
