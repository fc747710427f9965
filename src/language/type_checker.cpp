#include "language/type_checker.hpp"

#include <algorithm>
#include <set>

#include "language/section_builder.hpp"

namespace ludyn::language {
namespace {

void check_declarations(const Source& source, const Syntax& syntax) {
  std::set<std::string_view> names;
  const auto check = [&](std::span<const Statement> declarations, int max_count,
                         std::string_view plural) {
    if (std::ssize(declarations) > max_count)
      source.throw_error_at(declarations[max_count].name.offset,
                            "the rule has {} {}, but the limit is {}", declarations.size(), plural,
                            max_count);
    for (const Statement& declaration : declarations) {
      const Token& name = declaration.name;
      if (find_built_in(name.text) != nullptr)
        source.throw_error_at(name.offset, "'{}' is a built-in name; choose another", name.text);
      if (!names.insert(name.text).second)
        source.throw_error_at(name.offset, "'{}' is declared twice", name.text);
    }
  };
  check(syntax.parameters, kMaxParameterCount, "parameters");
  check(syntax.states, kMaxStateCount, "states");
}

class TypeChecker {
 public:
  TypeChecker(const Source& source, const Syntax& syntax) : source_(source), syntax_(syntax) {
    rule_.is_flow = syntax.block->text == "flow";
    rule_.has_fixed_point_criterion =
        syntax.criterion && syntax.criterion->value[0].token.text == "fixed_point";
    for (const Statement& parameter : syntax.parameters)
      rule_.parameters.push_back(
          {std::string(parameter.name.text), parameter.value[0].token.value});
    for (const Statement& state : syntax.states)
      rule_.states.push_back({std::string(state.name.text), false, kNoNode, kNoNode});
  }

  /// Every state is a scalar until it is given a vector. Types only change from scalar to vector,
  /// so repeating the pass reaches a fixed point.
  Definition build() {
    while (true) {
      has_changed_type_ = false;
      SectionBuilder initial = build_initial_values();
      const SectionBuilder block = build_block();
      if (has_changed_type_) continue;
      initial.check_elements();
      block.check_elements();
      build_strategy();
      extract_block(block);
      extract_initial_values(initial);
      check_node_count();
      return std::move(rule_);
    }
  }

 private:
  SectionBuilder build_initial_values() {
    SectionBuilder builder(source_, syntax_, Section::initial, rule_.states);
    for (std::size_t k = 0; k < rule_.states.size(); ++k) {
      State& state = rule_.states[k];
      state.initial = unify_types(state, builder, builder.add_expression(syntax_.states[k].value));
      builder.bind_name(syntax_.states[k].name.text, state.initial);
    }
    return builder;
  }

  SectionBuilder build_block() {
    SectionBuilder builder(source_, syntax_, rule_.is_flow ? Section::flow : Section::step,
                           rule_.states);
    rule_.observations.clear();
    for (State& state : rule_.states) state.update = kNoNode;
    for (const auto& [kind, name, expression] : syntax_.statements) {
      const NodeId value = builder.add_expression(expression);
      if (kind == Statement::Kind::assignment) add_assignment(builder, name, value);
      if (kind == Statement::Kind::derivative) add_derivative(builder, name, value);
      if (kind == Statement::Kind::observation) add_observation(builder, name, value);
    }
    return builder;
  }

  void build_strategy() {
    SectionBuilder builder(source_, syntax_, Section::strategy, rule_.states);
    NodeId value = builder.add_expression(syntax_.strategy->value);
    builder.check_elements();
    if (!builder.get_node(value).is_vector)
      source_.throw_error_at(syntax_.strategy->name.offset,
                             "the strategy must be a vector, but its value is a scalar");
    rule_.strategy = builder.extract_graph(std::array{&value});
  }

  /// Converts `value` to the type of `state`, or `state` to the type of `value`.
  NodeId unify_types(State& state, SectionBuilder& builder, NodeId value) {
    if (builder.get_node(value).is_vector && !state.is_vector)
      state.is_vector = has_changed_type_ = true;
    return state.is_vector ? builder.to_vector(value) : value;
  }

  bool is_parameter(std::string_view name) const {
    return std::ranges::contains(rule_.parameters, name, &Parameter::name);
  }

  State* find_state(std::string_view name) {
    const auto found = std::ranges::find(rule_.states, name, &State::name);
    return found == rule_.states.end() ? nullptr : &*found;
  }

  void add_assignment(SectionBuilder& builder, const Token& name, NodeId value) {
    if (name.text == "strategy")
      source_.throw_error_at(name.offset,
                             "'strategy' cannot be assigned in a block; assign the states that its "
                             "declaration uses");
    if (find_built_in(name.text) != nullptr)
      source_.throw_error_at(name.offset, "the built-in name '{}' cannot be assigned", name.text);
    if (is_parameter(name.text))
      source_.throw_error_at(name.offset,
                             "the parameter '{}' cannot be assigned; use a state or a temporary",
                             name.text);
    if (State* state = find_state(name.text)) {
      if (rule_.is_flow)
        source_.throw_error_at(
            name.offset, "a flow cannot assign the state '{0}'; give its derivative, {0}' = ...",
            name.text);
      value = state->update = unify_types(*state, builder, value);
    }
    builder.bind_name(name.text, value);
  }

  void add_derivative(SectionBuilder& builder, const Token& name, NodeId value) {
    if (!rule_.is_flow)
      source_.throw_error_at(
          name.offset, "a derivative requires `flow:`; in `step:`, write {} = ...", name.text);
    State* state = find_state(name.text);
    if (state == nullptr)
      source_.throw_error_at(name.offset, "only a state has a derivative, and '{}' is not one",
                             name.text);
    if (state->update != kNoNode)
      source_.throw_error_at(name.offset, "the derivative of '{}' is given twice", name.text);
    state->update = unify_types(*state, builder, value);
  }

  void add_observation(const SectionBuilder& builder, const Token& name, NodeId value) {
    // A sweep has an array for each parameter that it varies.
    if (is_result_name(name.text) || is_parameter(name.text))
      source_.throw_error_at(name.offset,
                             "results reserve the name '{}'; give the observation another name",
                             name.text);
    if (std::ranges::contains(rule_.observations, name.text, &Observation::name))
      source_.throw_error_at(name.offset, "'{}' is observed twice", name.text);
    if (rule_.observations.size() == kMaxObservationCount)
      source_.throw_error_at(name.offset, "the observations exceed the limit of {}",
                             kMaxObservationCount);
    if (builder.get_node(value).is_vector)
      source_.throw_error_at(
          name.offset,
          "the observation '{}' must be a scalar, but is a vector; reduce it with sum, dot or max",
          name.text);
    rule_.observations.push_back({std::string(name.text), value});
  }

  void extract_block(const SectionBuilder& builder) {
    std::vector<NodeId*> results;
    results.reserve(rule_.states.size() + rule_.observations.size());
    for (State& state : rule_.states) results.push_back(&state.update);
    for (Observation& observation : rule_.observations) results.push_back(&observation.value);
    rule_.step = builder.extract_graph(results);
  }

  /// Also appends the state "start", if the other graphs use it.
  void extract_initial_values(SectionBuilder& builder) {
    const auto is_start = [&](const Node& node) {
      return node.op == Op::state && node.index == std::ssize(syntax_.states);
    };
    if (std::ranges::any_of(rule_.strategy.nodes, is_start) ||
        std::ranges::any_of(rule_.step.nodes, is_start))
      rule_.states.push_back({"start", true, builder.add_operation(Op::start), kNoNode});
    std::vector<NodeId*> results;
    results.reserve(rule_.states.size());
    for (State& state : rule_.states) results.push_back(&state.initial);
    rule_.initial = builder.extract_graph(results);
  }

  void check_node_count() const {
    const std::size_t node_count =
        rule_.initial.nodes.size() + rule_.strategy.nodes.size() + rule_.step.nodes.size();
    if (node_count > kMaxNodeCount)
      source_.throw_error_at(syntax_.block->offset,
                             "the rule has {} distinct operations and values, but the limit is {}",
                             node_count, kMaxNodeCount);
  }

  Source source_;
  const Syntax& syntax_;
  Definition rule_;
  bool has_changed_type_ = false;
};

}  // namespace

Definition build_definition(const Source& source, const Syntax& syntax) {
  check_declarations(source, syntax);
  return TypeChecker(source, syntax).build();
}

}  // namespace ludyn::language
