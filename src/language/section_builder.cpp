#include "language/section_builder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace ludyn::language {

SectionBuilder::SectionBuilder(const Source& source, const Syntax& syntax, Section section,
                               std::span<const State> states)
    : source_(source), syntax_(syntax), section_(section) {
  for (int k = 0; k < std::ssize(syntax.parameters); ++k)
    bind_name(syntax.parameters[k].name.text, add_operation(Op::parameter, {}, k));
  for (int k = 0; section != Section::initial && k < std::ssize(states); ++k)
    bind_name(syntax.states[k].name.text, add_state(k, states[k].is_vector));
}

NodeId SectionBuilder::add_expression(const Expression& expression) {
  std::vector<NodeId> stack;
  for (const auto& [kind, token, argument_count] : expression) {
    switch (kind) {
      case Term::Kind::number:
        stack.push_back(add_constant(token.value));
        break;
      case Term::Kind::name:
        stack.push_back(resolve_name(token));
        break;
      case Term::Kind::call: {
        const NodeId result = add_call(token, {stack.end() - argument_count, stack.end()});
        stack.resize(stack.size() - argument_count);
        stack.push_back(result);
        break;
      }
      case Term::Kind::negation:
        stack.back() = add_negation(stack.back());
        break;
      case Term::Kind::element:
        stack.back() = add_element(token, stack.back());
        break;
      case Term::Kind::sum_begin:
        begin_sum(token);
        break;
      case Term::Kind::sum_end:
        indices_.pop_back();
        stack.back() =
            add_operation(Op::sum_over, {stack.back()}, static_cast<int>(indices_.size()));
    }
  }
  return stack.back();
}

void SectionBuilder::check_elements() const {
  if (scalar_element_offset_)
    source_.throw_error_at(*scalar_element_offset_,
                           "only a vector can be indexed, but this value is a scalar");
}

NodeId SectionBuilder::resolve_name(const Token& name) {
  if (std::ranges::contains(indices_, name.text))
    source_.throw_error_at(name.offset, "'{0}' is an index, and can only be used as in v[{0}]",
                           name.text);
  if (const auto found = values_.find(name.text); found != values_.end()) return found->second;
  const BuiltIn* built_in = find_built_in(name.text);
  if (built_in == nullptr) throw_unknown_name(name);
  if (built_in->argument_count != kNotCallable)
    source_.throw_error_at(name.offset, "'{0}' is a function; call it as {0}({1})", name.text,
                           built_in->argument_count == 0 ? "" : "...");
  if (built_in->op == Op::strategy && section_ == Section::initial)
    source_.throw_error_at(name.offset, "an initial value cannot use 'strategy'; use 'start'");
  if (built_in->op == Op::strategy && section_ == Section::strategy)
    source_.throw_error_at(name.offset, "'strategy' cannot be defined in terms of itself");
  if (built_in->op == Op::start && section_ != Section::initial)
    return add_state(static_cast<int>(syntax_.states.size()), true);
  return add_operation(built_in->op);
}

NodeId SectionBuilder::add_call(const Token& name, std::vector<NodeId> arguments) {
  std::vector<int> expected_counts;
  for (const BuiltIn& function : get_built_ins()) {
    if (function.name != name.text || function.argument_count == kNotCallable) continue;
    expected_counts.push_back(function.argument_count);
    if (function.argument_count != std::ssize(arguments)) continue;
    check_call_allowed(name, function.op);
    if (function.swaps_arguments) std::ranges::reverse(arguments);
    return add_operation(function.op, std::move(arguments));
  }
  if (!expected_counts.empty())
    source_.throw_error_at(name.offset, "'{}' takes {} argument{}, but is given {}", name.text,
                           fmt::join(expected_counts, " or "),
                           expected_counts.back() == 1 ? "" : "s", arguments.size());
  if (!values_.contains(name.text) && find_built_in(name.text) == nullptr) throw_unknown_name(name);
  source_.throw_error_at(name.offset, "'{0}' is not a function; to multiply, write {0} * (...)",
                         name.text);
}

void SectionBuilder::check_call_allowed(const Token& name, Op op) const {
  if (op != Op::payoffs && op != Op::normal) return;
  if (section_ == Section::strategy)
    source_.throw_error_at(name.offset, "the strategy cannot call '{}'; keep its value in a state",
                           name.text);
  if (op == Op::normal && section_ == Section::flow)
    source_.throw_error_at(name.offset,
                           "a flow is deterministic, and cannot call 'normal'; use `step:`");
  if (!indices_.empty())
    source_.throw_error_at(
        name.offset, "'{}' cannot be called inside sum({}: ...); assign it to a temporary first",
        name.text, indices_.back());
  if (count_calls(op) == kMaxCallCount)
    source_.throw_error_at(name.offset, "the calls of '{}' exceed the limit of {}", name.text,
                           kMaxCallCount);
}

NodeId SectionBuilder::add_negation(NodeId operand) {
  if (get_node(operand).op == Op::constant) return add_constant(-get_node(operand).value);
  return add_operation(Op::multiply, {add_constant(-1), operand});
}

NodeId SectionBuilder::add_element(const Token& index, NodeId vector) {
  const auto found = std::ranges::find(indices_, index.text);
  if (found == indices_.end())
    source_.throw_error_at(index.offset, "'{0}' is not the index of an enclosing sum({0}: ...)",
                           index.text);
  if (!get_node(vector).is_vector && !scalar_element_offset_) scalar_element_offset_ = index.offset;
  return add_operation(Op::element, {vector}, static_cast<int>(found - indices_.begin()));
}

void SectionBuilder::begin_sum(const Token& index) {
  if (std::ranges::contains(indices_, index.text))
    source_.throw_error_at(index.offset, "'{}' is already the index of an enclosing sum",
                           index.text);
  if (indices_.size() == kMaxSumDepth)
    source_.throw_error_at(index.offset, "the nesting depth of sums exceeds the limit of {}",
                           kMaxSumDepth);
  indices_.push_back(index.text);
}

void SectionBuilder::throw_unknown_name(const Token& name) const {
  const auto is_target = [&](const Statement& statement) {
    return statement.kind == Statement::Kind::assignment && statement.name.text == name.text;
  };
  if (std::ranges::any_of(syntax_.states, is_target))
    source_.throw_error_at(name.offset,
                           "an initial value can use only earlier states, and '{}' is not one",
                           name.text);
  if (std::ranges::any_of(syntax_.statements, is_target))
    source_.throw_error_at(
        name.offset,
        "the temporary '{0}' is not assigned yet; to keep a value, declare `state {0}`", name.text);
  auto candidates = values_ | std::views::keys | std::ranges::to<std::vector>();
  candidates.append_range(get_built_ins() | std::views::transform(&BuiltIn::name));
  source_.throw_error_at(name.offset, "unknown name '{}'{}", name.text,
                         suggest_replacement(name.text, candidates));
}

}  // namespace ludyn::language
