// The payoff signal of a discrete rule, with exploration, sampled actions and noise.
#pragma once

#include <cstdint>

#include "ludyn/math/core/philox.hpp"
#include "reference/state.hpp"

namespace ludyn::reference {

/// The key of a trajectory's random streams, which are the same on every back end.
struct RandomInputs {
  std::uint64_t seed = 0, game = 0, trajectory = 0;
  /// The actions that another back end sampled, indexed by [step][row][player]. One is reused if it
  /// is consistent with the uniform variate to within `margin`.
  std::span<const double> actions{};
  double margin = 0;

  std::uint32_t get_word(math::Purpose purpose, std::uint64_t observation, int index) const;
  /// Box-Muller transform: variate 2k uses the cosine, and variate 2k + 1 the sine.
  double sample_normal(math::Purpose purpose, std::uint64_t observation, int index) const;
};

/// value step^-decay, where steps are counted from 1.
double apply_decay(double value, std::optional<double> decay, double step);

/// One evaluation of the payoffs within a step.
struct PayoffCall {
  int turn = 0;
  int row = 0;           ///< the number of later calls in the turn; the call in row 0 is played
  bool is_lead = false;  ///< whether it uses `lead_exploration`
};

class FeedbackSampler {
 public:
  FeedbackSampler(const Formulas& formulas, const Learning& learning, const RandomInputs& inputs,
                  double prior_step_count);

  Vector realized_regret;  ///< per action: the regret against the sampled actions
  Vector action_counts;    ///< per action: the number of times that it was sampled
  Vector actions;          ///< [row][player], from the last step

  void begin_step();
  /// The current step, counted from 1 and including prior runs.
  double get_step_number() const { return prior_step_count_ + static_cast<double>(step_count_); }
  int count_turns() const { return learning_.alternating ? formulas_.count_players() : 1; }
  /// Returns the payoff signal at strategies x. A played call is added to the sums of `state`.
  Jet observe_payoffs(const Jet& x, const PayoffCall& call, State& state);

 private:
  Jet add_exploration(Jet x, bool is_lead) const;
  int sample_action(int player, const Vector& x, int row, std::uint64_t observation) const;

  const Formulas& formulas_;
  const Learning& learning_;
  RandomInputs inputs_;
  PayoffKind payoff_kind_;
  std::size_t row_count_ = 2;
  double prior_step_count_;
  std::uint64_t step_count_ = 0;
};

}  // namespace ludyn::reference
