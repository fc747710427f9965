// The sections of a stepper, and the parts that discrete rules and flows share.
#pragma once

#include "compiler/emitter.hpp"
#include "compiler/translator.hpp"

namespace ludyn::compiler {

/// The variables of a jet's components.
using JetVariable = std::vector<Variable>;

class StepperSections {
 public:
  /// `layout` gives the state's rows.
  StepperSections(Compilation& compilation, const math::WrittenParams& layout);

  std::array<SectionSource, math::kSectionCount> sections;

 private:
  // sections.cpp
  void add_state(int index);
  Value read(const Variable& variable) const { return graph_.read(variable); }
  Jet read(const JetVariable& variables) const;
  void assign(int section, const Variable& variable, Value value);
  /// A variable that is 0 when a block begins, and is added to the state when it ends.
  Variable add_accumulator(Extent extent, math::StateField field, int row);
  /// Counts `duration` until the first failure, and makes the strategy invalid unless `is_valid`.
  void track_validity(int section, Value is_valid, Value duration);
  Frame make_frame(std::vector<Jet> states, Value time) const;

  // discrete_sections.cpp
  void add_discrete_step();
  void add_branches(Translator& step, Translator& strategy);
  /// Under alternation, it changes only the active player's variable.
  void assign_in_turn(const Variable& variable, Value value);

  friend class FlowSections;  // flow_sections.cpp
  void add_flow();

  Compilation& compilation_;
  const Request& request_;
  ExpressionGraph& graph_;
  const math::WrittenParams& layout_;
  const Variable strategy_{math::kStrategySlot, Extent::vector};
  const Variable time_{math::kTimeSlot, Extent::scalar};
  std::vector<JetVariable> states_;  // an unassigned state has no tangents
  std::vector<Jet> loaded_states_;
  std::vector<Variable> observations_;
};

/// The strategy after an initialization or a step.
struct CheckedStrategy {
  Value strategy;  ///< clipped and renormalized, if it is a state
  Value is_valid;  ///< 0 or 1
};

/// Checks `strategy`, and replaces each state in `states` that is the strategy by the result.
/// `graph` computed the states.
CheckedStrategy check_strategy(Compilation& compilation,
                               language::Graph language::Definition::* graph, Value strategy,
                               std::vector<Jet>& states);

/// Each player's rest state and its change, given those of all states and of the strategy. Scores
/// are centered, and those of -infinity become 0.
Jet make_rest_jet(Compilation& compilation, const std::vector<Jet>& states, const Jet& strategy);

/// 1 if `x` is on the simplex, within the tolerance, and 0 otherwise.
Value make_simplex_test(Value x, bool is_nonnegative);

/// Whether a node's entries are nonnegative with sum 1, unless they are NaN.
bool is_probability_vector(const language::Definition& rule, const language::Graph& graph,
                           language::NodeId id);

/// Whether every rule's arguments of `payoffs` in a step are probability vectors.
bool presents_probabilities(const Request& request);

/// Subtracts the maximum from a state's entries, for the players in whose rules it is shift-free.
Value normalize_shift(Compilation& compilation, int index, Value state);

/// Branch number `index` of a rule, in its initial, strategy and step graphs in turn.
struct Branch {
  language::Graph language::Definition::* graph;
  language::NodeId node;
};
std::vector<Branch> list_branches(const language::Definition& rule);

}  // namespace ludyn::compiler
