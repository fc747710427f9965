// Evaluates the written rules of all players together, and matches their calls of `payoffs`.
#pragma once

#include "language/properties.hpp"
#include "reference/feedback.hpp"
#include "reference/graph_evaluator.hpp"

namespace ludyn::reference {

/// See Variation.
struct RuleVariation {
  double perturbation = 0;
  std::span<const double> branches{};
};

/// The values of a graph's leaves.
struct RuleContext {
  const Jet& states;      ///< [state][action]
  const Jet& strategies;  ///< the start, in initial values
  double time;
  double time_derivative = 0;  ///< along every direction
};

class WrittenRules {
 public:
  static constexpr int kAllPlayers = -1;
  /// Returns the payoffs at strategies x. `row` is the number of later calls.
  using PayoffSource = std::function<Jet(const Jet& x, int row)>;

  struct Player {
    const language::Definition* rule;
    Vector parameters;
    language::ShiftAnalysis shifts;
    int strategy_state;
    int action_offset, action_count;
    std::vector<int> observation_rows{};
    /// The branch nodes of the initial, strategy and step graphs.
    std::array<std::vector<language::NodeId>, 3> branches{};
    /// See NodeValue::magnitude.
    Vector state_magnitudes{};
    double strategy_magnitude = 0;
  };

  WrittenRules(const Formulas& formulas, const Learning& learning, const RandomInputs& inputs,
               const RuleVariation& variation);

  int count_rows() const { return row_count_; }
  const std::vector<Player>& get_players() const { return players_; }
  double get_max_payoff() const { return max_payoff_; }
  bool is_perturbed() const { return variation_.perturbation != 0; }
  /// A player's entries in one row of [row][action].
  template <class Values>
  auto slice(const Player& player, std::size_t row, Values& values) const {
    return std::span(values).subspan(row * action_count_ + player.action_offset,
                                     player.action_count);
  }

  Vector compute_initial_states(const Vector& start);
  /// Sets the strategy of `player`, or of all players, in `strategies`.
  void compute_strategy(int player, const RuleContext& context, Jet& strategies);
  /// Writes the next values or the derivatives of the assigned states of `player`, or of all
  /// players, to `result.variables`, and adds their observations to `result.observed_sum`.
  void run_step(int player, const RuleContext& context, const PayoffSource& source, State& result);
  /// Selects the recorded branches of a step, counted from the beginning of this run.
  void select_recorded_step(double step) { recorded_step_ = static_cast<std::size_t>(step); }

  /// Multiplies the assigned states by 1 plus `weight` times the perturbation's pattern.
  void perturb_states(Vector& states, double weight) const;
  /// Shifts each shift-free state to a maximum of 0.
  Vector subtract_shifts(Vector states) const;
  /// Whether no rule depends on a common shift of the payoffs of the step's call in `row`.
  bool is_call_shift_free(int row) const;
  /// Divides the sums by `elapsed`. An observation that a player lacks is NaN.
  Vector compute_averages(const Vector& observed_sum, double elapsed) const;
  const Vector& get_branches() const { return branches_; }

 private:
  enum GraphKind { kInitial, kStrategy, kStep };
  using Evaluators = std::vector<std::optional<GraphEvaluator>>;

  static const language::Graph& get_graph(const Player& player, GraphKind kind);
  static std::size_t get_first_branch(const Player& player, GraphKind kind);
  double get_perturbation_factor(std::size_t index, double weight = 1) const;
  NodeValue read_leaf(const Player& player, GraphKind kind, const language::Node& node,
                      const RuleContext& context) const;
  GraphEvaluator make_evaluator(int player, GraphKind kind, const RuleContext& context) const;
  /// Evaluates the calls and the branches of `player`, or of all players.
  Evaluators evaluate_graphs(int player, GraphKind kind, const RuleContext& context,
                             const PayoffSource& source);
  void run_call(GraphKind kind, int row, Jet x, const PayoffSource& source,
                Evaluators& evaluators) const;
  Jet read_entries(const Player& player, std::size_t row, const Jet& jet) const;
  void write_entries(const Player& player, std::size_t row, const Jet& entries, Jet& jet) const;

  const Formulas& formulas_;
  const Learning& learning_;
  RandomInputs inputs_;
  RuleVariation variation_;
  std::size_t action_count_;
  double max_payoff_;
  std::vector<Player> players_;
  int row_count_ = 0;
  std::array<int, 3> call_counts_{0, 0, 1};  // by GraphKind
  Vector branches_;                          // [branch][action]
  std::size_t recorded_step_ = 0;
};

}  // namespace ludyn::reference
