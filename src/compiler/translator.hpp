// Translates the players' rules into expressions. Every player evaluates every rule, and then
// selects the results of its own.
#pragma once

#include <functional>

#include "compiler/compiler.hpp"
#include "compiler/jet.hpp"
#include "language/properties.hpp"

namespace ludyn::compiler {

/// What all translations of one request share.
struct Compilation {
  explicit Compilation(const Request& compiled_request);

  const Request& request;
  ExpressionGraph graph;
  std::vector<language::ShiftAnalysis> shifts;  ///< per rule
  int state_count = 0;                          ///< the maximum over the rules
  bool has_absolute_payoffs = false;
  std::map<int, Variable> normals;           ///< by the number of the call
  std::optional<Variable> projection_level;  ///< warm-starts the projections of a discrete rule

  /// The value of each player's own rule, given get(rule index).
  Value merge_rules(const std::function<Value(int)>& get);
  Jet merge_jets(const std::function<Jet(int)>& get);
  /// The state of a rule, or null if it has fewer states.
  const language::State* find_state(int rule, int index) const;
  bool is_state_assigned(int index) const;
  Extent get_state_extent(int index) const;
};

/// The values of a graph's leaves. All jets have the same size.
struct Frame {
  std::vector<Jet> states;
  Jet strategy;  ///< in initial values, the start
  Jet time;
  /// Whether the score state holds only its increment within the block; see ScoreForm.
  bool has_score_increment = false;
};

/// One evaluation of the same graph of every rule.
class Translator {
 public:
  Translator(Compilation& compilation, language::Graph language::Definition::* graph, Frame frame);

  Jet translate(int rule, language::NodeId id);

  /// Each state's initial value, next value or derivative. `frame` supplies those that a rule does
  /// not assign, unless `is_derivative`.
  std::vector<Jet> translate_states(bool is_derivative = false);
  Jet translate_strategy();
  /// NaN for the players whose rules do not observe `name`.
  Value translate_observation(const std::string& name);

  /// One call of `payoffs` by all players.
  struct Call {
    Jet argument;
    Jet relative;  ///< in table units
    Jet pivot;     ///< the pivot's payoff, in table units, if any rule needs it
  };
  /// At least 1, since every step has a call that is played.
  int count_calls() const { return static_cast<int>(calls_.size()); }
  const Call& translate_call(int call);

 private:
  const language::Graph& get_graph(int rule) const;
  bool is_initial() const { return graph_ == &language::Definition::initial; }
  /// The number of the rule's call that matches the players' `call`. It is negative if none does.
  int find_rule_call(int rule, int call) const;
  bool is_call_shift_free(int rule, int rule_call) const;
  Value make_constant(double number) const { return compilation_.graph.make_constant(number); }
  Jet make_leaf(Value value) const { return make_constant_jet(value, frame_.time.size()); }
  Jet translate_node(int rule, const language::Node& node);
  Jet translate_payoffs(int rule, int rule_call);
  Jet translate_choice(int rule, const language::Node& node);
  Value translate_normal(int call);
  Value make_payoffs(Value argument, int call, bool is_played, bool needs_pivot);

  Compilation& compilation_;
  language::Graph language::Definition::* graph_;
  Frame frame_;
  std::vector<std::vector<Jet>> jets_;  // [rule][node], empty until translated
  std::vector<std::optional<Call>> calls_;
};

}  // namespace ludyn::compiler
