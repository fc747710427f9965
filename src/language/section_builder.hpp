#pragma once

#include "language/built_in_names.hpp"
#include "language/graph_builder.hpp"
#include "language/syntax.hpp"

namespace ludyn::language {

enum class Section { initial, strategy, step, flow };

/// Adds the expressions of one section of a rule to its graph, and resolves their names.
class SectionBuilder : public GraphBuilder {
 public:
  /// Binds the parameters, and outside the initial values also `states`.
  SectionBuilder(const Source& source, const Syntax& syntax, Section section,
                 std::span<const State> states);

  NodeId add_expression(const Expression& expression);
  void bind_name(std::string_view name, NodeId value) { values_[name] = value; }

  /// Throws InputError if an expression took an element of a scalar. This is a separate step, since
  /// the scalar may derive from a state that is later inferred to be a vector.
  void check_elements() const;

 private:
  NodeId resolve_name(const Token& name);
  NodeId add_call(const Token& name, std::vector<NodeId> arguments);
  NodeId add_negation(NodeId operand);
  NodeId add_element(const Token& index, NodeId vector);
  void begin_sum(const Token& index);
  void check_call_allowed(const Token& name, Op op) const;
  [[noreturn]] void throw_unknown_name(const Token& name) const;

  Source source_;
  const Syntax& syntax_;
  Section section_;
  std::map<std::string_view, NodeId> values_;
  std::vector<std::string_view> indices_;  ///< of the enclosing sums, outermost first
  std::optional<std::size_t> scalar_element_offset_;
};

}  // namespace ludyn::language
