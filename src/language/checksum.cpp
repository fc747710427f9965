#include "language/checksum.hpp"

#include <utility>

#include "support/checksum.hpp"

namespace ludyn::language {

std::string compute_definition_checksum(const Definition& rule) {
  std::vector<double> values;
  const auto append = [&](auto... numbers) {
    (values.push_back(static_cast<double>(numbers)), ...);
  };
  const auto append_named = [&](const std::string& name, auto... numbers) {
    append(name.size(), numbers...);
    values.append_range(name);
  };
  append(rule.is_flow, rule.has_fixed_point_criterion, rule.parameters.size(), rule.states.size(),
         rule.observations.size());
  for (const auto& [name, default_value] : rule.parameters) append_named(name, default_value);
  for (const State& state : rule.states) append_named(state.name, state.initial, state.update);
  for (const auto& [name, value] : rule.observations) append_named(name, value);
  // The types, the free indices and the list of calls follow from the rest.
  for (const Graph* graph : {&rule.initial, &rule.strategy, &rule.step}) {
    append(graph->nodes.size());
    for (const Node& node : graph->nodes) {
      append(std::to_underlying(node.op), node.index, node.value);
      values.append_range(node.operands);
    }
  }
  return compute_checksum(values);
}

}  // namespace ludyn::language
