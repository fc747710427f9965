#pragma once

#include "reference/feedback.hpp"

namespace ludyn::reference {

/// FTRL and FTRL+, with every variant and kind of feedback.
class DiscreteRule {
 public:
  DiscreteRule(const Formulas& formulas, const Learning& learning, FeedbackSampler& feedback);

  Jet memory;           ///< the last payoff signal
  Vector signal_norms;  ///< per player: the divisor of the adaptive step size

  void run_step(State& state);

 private:
  void run_turn(State& state, int turn);
  /// Updates player i's signal norm, and returns its reciprocal (0 if the norm is negligible).
  double adapt_step_size(int i, const Vector& signal, const Vector& prediction_error);
  /// (1 - alpha_i eta_i) y_i + eta_i signal_i.
  Jet update_scores(const Jet& y, const Vector& eta, const Jet& signal) const;

  const Formulas& formulas_;
  const Learning& learning_;
  FeedbackSampler& feedback_;
};

}  // namespace ludyn::reference
