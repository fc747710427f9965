#include "reference/trajectory.hpp"

#include <utility>

namespace ludyn::reference {

Trajectory::Trajectory(const Environment& environment, State start)
    : formulas_(environment.formulas),
      learning_(environment.learning),
      feedback_(environment.feedback),
      events_(environment.events),
      state_(std::move(start)),
      step_size_(0.01 / formulas_.get_max_gain()) {
  if (is_flow() && !learning_.eta.empty()) step_size_ /= std::ranges::max(learning_.eta);
}

TimedPoint Trajectory::make_current_point() {
  if (is_flow()) return make_flow_point(state_.variables[0], time_);
  return {time_, compute_strategies(), Vector(state_.regret.size(), INFINITY)};
}

void Trajectory::advance_to(double time, const std::function<void(double)>& on_step) {
  while (time_ < time && !events_.final_crossing && !is_stopped()) {
    const double start_time = time_;
    if (is_flow()) {
      try_flow_step(time);
    } else {
      advance_discrete_rule();
    }
    on_step(time_ - start_time);
  }
}

void Trajectory::advance_discrete_rule() {
  const Vector previous = events_.requires_velocity() ? compute_strategies() : Vector();
  const Vector previous_states = events_.requires_velocity() ? state_.variables[0] : Vector();
  time_ += 1;
  run_discrete_step();
  finish_step(1);
  if (!events_.is_active()) return;
  TimedPoint point{time_, compute_strategies()};
  if (events_.requires_velocity())
    point.velocity = select_rest_change(add_scaled(state_.variables[0], -1, previous_states),
                                        add_scaled(point.x, -1, previous));
  events_.on_discrete_step(point);
}

double Trajectory::to_step_ratio(double error) const {
  return std::pow(error / std::clamp(*learning_.tolerance * 1e-3, 1e-14, 1e-10), 0.2);
}

State Trajectory::compute_rk4_increment(const Jet& variables, double time, double step) {
  const auto compute_stage = [&](double offset, const State& previous) {
    return compute_derivative(add_scaled(variables, offset, previous.variables), time + offset);
  };
  const State k1 = compute_derivative(variables, time);
  const State k2 = compute_stage(step / 2, k1);
  const State k3 = compute_stage(step / 2, k2);
  const State k4 = compute_stage(step, k3);
  const Vector zero(k1.regret.size());
  return add_scaled({Jet(variables.size(), Vector(variables[0].size())), zero, zero,
                     Vector(k1.observed_sum.size())},
                    step / 6, add_scaled(add_scaled(add_scaled(k1, 2, k2), 2, k3), 1, k4));
}

void Trajectory::try_flow_step(double end_time) {
  const Jet y = state_.variables;
  const double step = std::min(step_size_, end_time - time_);
  const double next_time = step == end_time - time_ ? end_time : time_ + step;
  const State half = compute_rk4_increment(y, time_, step / 2);
  const State fine = add_scaled(
      half, 1, compute_rk4_increment(add_scaled(y, 1, half.variables), time_ + step / 2, step / 2));
  const DoubledStep doubled{step, end_time, fine,
                            add_scaled(fine, -1, compute_rk4_increment(y, time_, step))};
  State next = add_scaled(add_scaled(state_, 1, fine), 1.0 / 15, doubled.difference);
  // An infinite observation makes the difference NaN.
  for (std::size_t k = 0; k < fine.observed_sum.size(); ++k) {
    if (std::isinf(fine.observed_sum[k]))
      next.observed_sum[k] = state_.observed_sum[k] + fine.observed_sum[k];
  }

  double error_ratio = compute_error_ratio(doubled);
  TimedPoint point{};
  if (events_.is_active()) {
    point = make_flow_point(next.variables[0], next_time);
    error_ratio = std::max(error_ratio, events_.compute_step_ratio(point));
  }
  const double min_step = std::max(1e-15 * time_, update_min_step(doubled, error_ratio <= 1));
  if (error_ratio > 1 || step == step_size_)
    step_size_ = std::max(min_step, step * std::clamp(0.8 / error_ratio, 0.2, 2.0));
  // The factor 2 admits a step that was set from a slightly larger, earlier minimum.
  if (error_ratio > 1 && step > 2 * min_step) return;

  const double start_time = std::exchange(time_, next_time);
  if (events_.is_active()) {
    events_.on_flow_step(point, [&](double time) {
      const State change = compute_rk4_increment({y[0]}, start_time, time - start_time);
      return make_flow_point(add_scaled(y[0], 1, change.variables[0]), time);
    });
  }
  state_ = std::move(next);
  finish_step(step);
}

}  // namespace ludyn::reference
