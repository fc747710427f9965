#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "language/built_in_names.hpp"
#include "language/invariants.hpp"
#include "ludyn/learning_rule.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {

/// Parses `text`, and checks the invariants of the result.
inline language::Definition parse_definition(const std::string& text) {
  language::Definition rule = LearningRule::parse(text).definition();
  check_definition(rule);
  return rule;
}

/// A discrete rule with the parameter a and the state x. `statements` begin on line 5.
inline std::string make_step_text(const std::string& statements) {
  return "parameter a = 1\nstate x = start\nstrategy = x\nstep:\n" + statements;
}

/// Prefix notation, such as "(+ x (payoffs#0 x))". The number is the node's `index`.
inline std::string format_node(const language::Definition& rule, const language::Graph& graph,
                               language::NodeId id) {
  using enum language::Op;
  const language::Node& node = graph.nodes.at(id);
  if (node.op == constant) return fmt::to_string(node.value);
  if (node.op == parameter) return rule.parameters.at(node.index).name;
  if (node.op == state) return rule.states.at(node.index).name;
  std::string text = node.op == element    ? "element"
                     : node.op == sum_over ? "sum_over"
                                           : "broadcast";
  const auto built_ins = language::get_built_ins();
  if (const auto found = std::ranges::find(built_ins, node.op, &language::BuiltIn::op);
      found != built_ins.end())
    text = found->name;
  if (std::ranges::contains(std::array{payoffs, normal, element, sum_over}, node.op))
    text += fmt::format("#{}", node.index);
  for (const language::NodeId operand : node.operands) {
    if (operand != language::kNoNode) text += ' ' + format_node(rule, graph, operand);
  }
  return text.contains(' ') ? '(' + text + ')' : text;
}

}  // namespace ludyn::test
