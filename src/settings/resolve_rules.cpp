#include "settings/resolve_rules.hpp"

#include <fmt/ranges.h>

#include <limits>
#include <ranges>
#include <utility>

#include "formats/text.hpp"
#include "settings/player_lists.hpp"
#include "settings/written_rules.hpp"

namespace ludyn {
namespace {

Dynamics get_common_dynamics(const std::vector<LearningRule>& rules) {
  const auto is_flow = [](const LearningRule& rule) { return rule.definition().is_flow; };
  const auto flow = std::ranges::find_if(rules, is_flow);
  const auto discrete = std::ranges::find_if_not(rules, is_flow);
  if (flow == rules.end()) return Dynamics::ftrl;
  if (discrete == rules.end()) return Dynamics::flow;
  throw InputError(
      fmt::format("--dynamics has the flow {} and the discrete rule {}, but all players must share "
                  "continuous or discrete time",
                  flow->name(), discrete->name()));
}

void check_parameters_declared(const Learning& learning) {
  const std::vector<std::string> declared = list_parameter_names(learning);
  for (const std::string& name : learning.parameters | std::views::keys) {
    require(std::ranges::contains(declared, name),
            "--dynamics {} has no parameter {}; it declares {}", get_dynamics_name(learning),
            formats::quote_excerpt(name),
            declared.empty() ? "none" : fmt::to_string(fmt::join(declared, ", ")));
  }
}

/// A player whose rule does not declare `name` gets the first declared default, which it ignores.
std::vector<double> get_default_values(const Learning& learning, const std::string& name) {
  const auto declarations = learning.rules | std::views::transform([&](const LearningRule& rule) {
                              return find_parameter(rule, name);
                            });
  const language::Parameter* first = *std::ranges::find_if(declarations, std::identity());
  std::vector<double> values;
  for (const language::Parameter* parameter : declarations)
    values.push_back((parameter != nullptr ? parameter : first)->default_value);
  return values;
}

void resolve_parameters(Learning& learning, int player_count, Precision precision) {
  if (!learning.eta.empty()) {
    require(learning.parameters.emplace("eta", std::exchange(learning.eta, {})).second,
            "--eta and --set eta set the same parameter; give only one");
  }
  check_parameters_declared(learning);
  const double max_value = precision == Precision::f32 ? std::numeric_limits<float>::max()
                                                       : std::numeric_limits<double>::max();
  for (const std::string& name : list_parameter_names(learning)) {
    std::vector<double>& values = learning.parameters[name];
    if (values.empty()) values = get_default_values(learning, name);
    expand_per_player(values, 0.0, player_count, "the parameter " + name);
    for (const double value : values) {
      require(std::abs(value) <= max_value, "the parameter {} is {}, but must be finite in {}",
              name, value, get_name(precision));
    }
  }
}

}  // namespace

void resolve_written_rules(Learning& learning, int player_count, Precision precision) {
  if (learning.rules.empty()) {
    require(learning.parameters.empty(),
            "--set does not apply to the built-in --dynamics {}; it requires a written rule, such "
            "as those that `ludyn rules` lists",
            get_name(learning.dynamics));
    return;
  }
  expand_per_player(learning.rules, learning.rules.front(), player_count, "--dynamics");
  learning.dynamics = get_common_dynamics(learning.rules);
  require(!learning.theorem_eta,
          "--eta theorem does not apply to the written rule {}; it requires --dynamics ftrl+",
          get_dynamics_name(learning));
  require(learning.dynamics != Dynamics::flow || learning.noise.empty(),
          "--noise does not apply to the written flow {}, which is integrated with error control; "
          "use a discrete rule, or --dynamics flow",
          get_dynamics_name(learning));
  resolve_parameters(learning, player_count, precision);
}

}  // namespace ludyn
