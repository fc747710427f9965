#include <algorithm>

#include "reference/written_trajectory.hpp"

namespace ludyn::reference {

State WrittenTrajectory::compute_derivative(const Jet& states, double time) {
  Jet strategies(states.size(), Vector(state_.regret.size()));
  const RuleContext context{states, strategies, prior_time_ + time};
  rules_.compute_strategy(WrittenRules::kAllPlayers, context, strategies);
  State rate{
      Jet(states.size(), Vector(states[0].size())), {}, {}, Vector(state_.observed_sum.size())};
  // An offset c makes a flow such as x' = x (v - <v, x>) stiff off the simplex, at the rate c. So
  // a very large one is omitted where it cancels.
  const bool has_large_offsets = rules_.get_max_payoff() > 1e3 * formulas_.get_max_gain();
  const auto compute_payoffs = [&](const Jet& x, int row) {
    if (row == 0) {
      rate.regret = formulas_.compute_advantages(x[0], formulas_.compute_payoffs(x[0]));
      rate.strategy_sum = x[0];
    }
    const bool omits_offsets = has_large_offsets && rules_.is_call_shift_free(row);
    return formulas_.compute_payoffs(x, omits_offsets ? PayoffKind::gains : PayoffKind::original);
  };
  rules_.run_step(WrittenRules::kAllPlayers, context, compute_payoffs, rate);
  for (Vector& slopes : rate.variables) {
    for (std::size_t k = 0; k < slopes.size(); ++k)
      slopes[k] = states[0][k] == -INFINITY ? 0 : slopes[k];
  }
  return rate;
}

TimedPoint WrittenTrajectory::make_flow_point(const Vector& states, double time) {
  Jet jet{states};
  for (const WrittenRules::Player& player : rules_.get_players()) {
    if (player.strategy_state >= 0)
      clip_strategy(rules_.slice(player, player.strategy_state, jet[0]));
  }
  if (events_.requires_velocity()) jet.push_back(compute_derivative(jet, time).variables[0]);
  Jet strategies(jet.size(), Vector(state_.regret.size()));
  rules_.compute_strategy(WrittenRules::kAllPlayers, {jet, strategies, prior_time_ + time, 1},
                          strategies);
  return {time, strategies[0],
          jet.size() > 1 ? select_rest_change(jet[1], strategies[1]) : Vector()};
}

// `std::fmax` skips a NaN tangent or observation, which no smaller step would repair.
double WrittenTrajectory::compute_state_error(const DoubledStep& step) const {
  double error = 0;
  for (std::size_t d = 0; d < state_.variables.size(); ++d) {
    for (std::size_t k = 0; k < state_.variables[d].size(); ++k) {
      const double scale =
          1 + std::abs(step.increment.variables[d][k]) + 1e-3 * std::abs(state_.variables[d][k]);
      error = std::fmax(error, std::abs(step.difference.variables[d][k]) / scale);
    }
  }
  return error;
}

double WrittenTrajectory::compute_integral_error(const DoubledStep& step) const {
  const double gain = formulas_.get_max_gain();
  const double duration = step.duration + std::min(get_time(), 1 / max_rate_);
  double error = std::max(compute_max_magnitude(step.difference.strategy_sum),
                          compute_max_magnitude(step.difference.regret) / gain) /
                 duration;
  for (std::size_t k = 0; k < state_.observed_sum.size(); ++k) {
    const double scale = std::abs(state_.observed_sum[k]) +
                         std::abs(step.increment.observed_sum[k]) +
                         1e-3 * std::min(1.0, gain) * (get_time() + step.duration);
    error = std::fmax(error, std::abs(step.difference.observed_sum[k]) / scale);
  }
  return error;
}

/// The error of each positive entry of a state that is the strategy, relative to that entry.
double WrittenTrajectory::compute_probability_error(const DoubledStep& step) const {
  double error = 0;
  for (const WrittenRules::Player& player : rules_.get_players()) {
    for (int a = 0; player.strategy_state >= 0 && a < player.action_count; ++a) {
      const auto get_entry = [&](const State& state) {
        return std::abs(rules_.slice(player, player.strategy_state, state.variables[0])[a]);
      };
      if (get_entry(state_) > 1e-290)
        error = std::max(
            error, get_entry(step.difference) / (get_entry(state_) + get_entry(step.increment)));
    }
  }
  return error;
}

double WrittenTrajectory::compute_error_ratio(const DoubledStep& step) const {
  if (!std::isfinite(compute_sum(step.difference.variables[0]) +
                     compute_sum(step.difference.strategy_sum)))
    return INFINITY;
  // Rounding in a derivative can exceed any relative tolerance, so the relative error reduces the
  // step to no less than a few sliding steps.
  const double relative_ratio = std::min(to_step_ratio(compute_probability_error(step)),
                                         0.2 * step.duration / compute_sliding_step(step.end_time));
  return std::max(
      {relative_ratio, reads_time_ ? step.duration : 0,
       to_step_ratio(std::max(compute_state_error(step), compute_integral_error(step)))});
}

double WrittenTrajectory::compute_sliding_step(double end_time) const {
  return std::clamp(2e-4 / max_rate_, 1e-6 * std::min(end_time, 200.0), 1e-3 * end_time);
}

// A flow that slides along a discontinuity never meets the tolerance, nor do the tangents of one
// that rests at a kink. Each attempt below the floor therefore consumes one unit of a budget, and
// accurate steps restore one unit per floor of time. The floor applies while the budget is empty.
double WrittenTrajectory::update_min_step(const DoubledStep& step, bool is_accurate) {
  const bool has_tangents = state_.variables.size() > 1;
  const double floor =
      compute_sliding_step(step.end_time) * (can_slide_ || has_tangents ? 1 : 1e-3);
  if (step.duration < floor)
    small_step_budget_ = std::max(small_step_budget_ - 1, -kMaxSmallStepCount);
  if (is_accurate) {
    small_step_budget_ = std::min(small_step_budget_ + step.duration / floor, kMaxSmallStepCount);
    for (const WrittenRules::Player& player : rules_.get_players()) {
      if (player.strategy_state < 0) continue;
      const auto change = rules_.slice(player, player.strategy_state, step.increment.variables[0]);
      max_rate_ = std::max(max_rate_, compute_max_magnitude(change) / step.duration);
    }
  }
  return small_step_budget_ > 0 ? 1e-12 * compute_sliding_step(step.end_time) : floor;
}

}  // namespace ludyn::reference
