#include "reference/discrete_rule.hpp"

#include <cmath>

#include "plan/run_spec.hpp"

namespace ludyn::reference {

DiscreteRule::DiscreteRule(const Formulas& formulas, const Learning& learning,
                           FeedbackSampler& feedback)
    : formulas_(formulas), learning_(learning), feedback_(feedback) {}

void DiscreteRule::run_step(State& state) {
  feedback_.begin_step();
  for (int turn = 0; turn < feedback_.count_turns(); ++turn) run_turn(state, turn);
}

void DiscreteRule::run_turn(State& state, int turn) {
  const int player_count = formulas_.count_players();
  const double step = feedback_.get_step_number();
  const Vector zero(state.strategy_sum.size());
  Jet x = formulas_.compute_strategies(state.variables);
  Jet prediction;
  Vector eta(player_count);
  if (learning_.dynamics == Dynamics::ftrl_plus) {
    prediction = feedback_.observe_payoffs(x, {.turn = turn, .row = 1, .is_lead = true}, state);
    for (std::size_t d = 0; d < x.size(); ++d) {
      prediction[d] = add_scaled(
          formulas_.scale_by_player(prediction[d], [&](int i) { return learning_.lambda[i]; }), 1,
          formulas_.scale_by_player(memory[d], [&](int i) { return 1 - learning_.lambda[i]; }));
    }
    for (int i = 0; i < player_count; ++i) {
      eta[i] = apply_decay(learning_.lead_eta[i], learning_.lead_decay, step);
      if (learning_.adaptive) eta[i] *= adapt_step_size(i, prediction[0], zero);
    }
    x = formulas_.compute_strategies(update_scores(state.variables, eta, prediction));
  }
  memory = feedback_.observe_payoffs(x, {.turn = turn}, state);
  for (int i = 0; i < player_count; ++i) {
    eta[i] = !learning_.alternating || i == turn
                 ? apply_decay(learning_.eta[i], learning_.decay, step)
                 : 0;
    if (learning_.adaptive)
      eta[i] *= adapt_step_size(i, memory[0], add_scaled(memory[0], -1, prediction[0]));
  }
  state.variables = update_scores(state.variables, eta, memory);
}

Jet DiscreteRule::update_scores(const Jet& y, const Vector& eta, const Jet& signal) const {
  Jet next;
  for (std::size_t d = 0; d < y.size(); ++d) {
    next.push_back(add_scaled(
        formulas_.scale_by_player(
            y[d],
            [&](int i) { return 1 - engine::RunSpec::get_entry(learning_.discount, i) * eta[i]; }),
        1, formulas_.scale_by_player(signal[d], [&](int i) { return eta[i]; })));
  }
  return next;
}

double DiscreteRule::adapt_step_size(int i, const Vector& signal, const Vector& prediction_error) {
  const auto compute_range = [&](const Vector& v) {
    const auto [min, max] = std::ranges::minmax(formulas_.slice(i, v));
    return max - min;
  };
  signal_norms[i] =
      std::max(std::hypot(signal_norms[i], compute_range(prediction_error)), compute_range(signal));
  return signal_norms[i] > 4e-15 * formulas_.get_max_gain(i) ? 1 / signal_norms[i] : 0;
}

}  // namespace ludyn::reference
