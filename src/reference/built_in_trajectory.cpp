#include "reference/built_in_trajectory.hpp"

#include <algorithm>

namespace ludyn::reference {
namespace {

double compute_relative_error(const Vector& difference, const Vector& values, double unit) {
  double error = 0;
  for (std::size_t k = 0; k < values.size(); ++k)
    error = std::max(error, std::abs(difference[k]) / (unit + std::abs(values[k])));
  return error;
}

std::size_t count_finite(const Vector& values) {
  return std::ranges::count_if(values, [](double value) { return std::isfinite(value); });
}

}  // namespace

BuiltInTrajectory::BuiltInTrajectory(const Environment& environment, State start, double direction)
    : Trajectory(environment, std::move(start)),
      rule(formulas_, learning_, feedback_),
      direction_(direction),
      finite_score_count_(count_finite(state_.variables[0])) {
  formulas_.subtract_maxima(state_.variables[0]);
  grid_state_ = state_;
}

void BuiltInTrajectory::advance_to(double time, const std::function<void(double)>& on_step) {
  if (!noise_source) return Trajectory::advance_to(time, on_step);
  const double step = noise_source->step;
  while (static_cast<double>(noisy_step_count_ + 1) * step <= time) {
    run_noisy_step(*noise_source, 1);
    grid_state_ = state_;
    const double step_end = static_cast<double>(++noisy_step_count_) * step;
    if (events_.is_active()) events_.on_discrete_step({step_end, compute_strategies()});
    on_step(step);
  }
  const double fraction = time / step - static_cast<double>(noisy_step_count_);
  if (fraction > 0) run_noisy_step(*noise_source, fraction);
}

void BuiltInTrajectory::run_noisy_step(const NoiseSource& source, double fraction) {
  const std::uint64_t observation = 2 * (source.grid.first_step + noisy_step_count_);
  Vector wiener(state_.regret.size());
  for (int k = 0; k < std::ssize(wiener); ++k) {
    const auto sample = [&](int offset) {
      return std::sqrt(source.step) *
             source.inputs.sample_normal(source.grid.purpose, observation + offset, k);
    };
    // Given the step's increment, the path within it is a Brownian bridge.
    wiener[k] = fraction * sample(0);
    if (fraction < 1) wiener[k] += std::sqrt(fraction * (1 - fraction)) * sample(1);
  }
  const Vector noise = formulas_.scale_by_player(
      wiener, [&](int i) { return get_learning_rate(learning_, i) * learning_.noise[i]; });

  const double duration = fraction * source.step;
  const State first = compute_derivative(grid_state_.variables, 0);
  state_ = grid_state_;
  state_.variables[0] = add_scaled(state_.variables[0], 1, noise);
  const State second =
      compute_derivative(add_scaled(state_.variables, duration, first.variables), 0);
  state_ = add_scaled(state_, duration / 2, add_scaled(first, 1, second));
  formulas_.subtract_maxima(state_.variables[0]);
}

bool BuiltInTrajectory::is_finite() const {
  const std::size_t action_count = state_.regret.size();
  return count_finite(state_.variables[0]) == finite_score_count_ &&
         count_finite(compute_strategies()) == action_count &&
         count_finite(state_.regret) == action_count;
}

void BuiltInTrajectory::initialize_tangents(const std::vector<Vector>& tangents, Ties ties) {
  ties_ = std::move(ties);
  if (finite_score_count_ == state_.regret.size()) {
    for (const int class_count : ties_.new_class_counts)
      diagonal_dimension_ += std::max(class_count - 1, 0);
  }
  const std::size_t action_count = state_.strategy_sum.size();
  score_tangent_count_ = action_count - formulas_.count_players();
  for (std::size_t d = 0; d < tangents.size(); ++d)
    state_.variables.push_back(d < score_tangent_count_ ? tangents[d] : Vector(action_count));
  const Jet payoffs = formulas_.compute_payoffs(formulas_.compute_strategies(state_.variables));
  for (std::size_t d = 0; d < tangents.size(); ++d) {
    rule.memory.push_back(
        d < score_tangent_count_
            ? payoffs[d + 1]
            : formulas_.scale_by_player(tangents[d], [&](int i) { return 1 / learning_.eta[i]; }));
  }
  log_growth_.resize(tangents.size());
  orthonormalize();
  std::ranges::fill(log_growth_, 0);
}

void BuiltInTrajectory::finish_step(double /*duration*/) {
  formulas_.subtract_maxima(state_.variables[0]);
  if (diagonal_dimension_ > 0) ties_.symmetrize(state_.variables[0]);
  orthonormalize();
}

// Gram-Schmidt with one reorthogonalization pass.
void BuiltInTrajectory::orthonormalize() {
  Jet& scores = state_.variables;
  Jet& memory = rule.memory;
  const auto compute_inner_product = [&](std::size_t a, std::size_t b) {
    if (b <= score_tangent_count_) return compute_dot(scores[a], scores[b]);
    const auto square_step_size = [&](int i) { return learning_.eta[i] * learning_.eta[i]; };
    return compute_dot(formulas_.scale_by_player(memory[a], square_step_size), memory[b]);
  };
  for (std::size_t d = 1; d < scores.size(); ++d) {
    const auto add_tangent = [&](double factor, std::size_t other) {
      for (Jet* jet : {&scores, &memory}) (*jet)[d] = add_scaled((*jet)[d], factor, (*jet)[other]);
    };
    for (int pass = 0; pass < 2; ++pass) {
      for (Jet* jet : {&scores, &memory}) {
        formulas_.subtract_means((*jet)[d]);
        if (d <= diagonal_dimension_) ties_.symmetrize((*jet)[d]);
      }
      for (std::size_t previous = 1; previous < d; ++previous)
        add_tangent(-compute_inner_product(d, previous), previous);
    }
    const double norm = std::max(std::sqrt(compute_inner_product(d, d)), 1e-100);
    for (Jet* jet : {&scores, &memory}) (*jet)[d] = scale_vector((*jet)[d], 1 / norm);
    log_growth_[d - 1] += std::log(norm);
  }
}

State BuiltInTrajectory::compute_derivative(const Jet& y, double /*time*/) {
  Jet x = formulas_.compute_strategies(y);
  Jet change = formulas_.compute_payoffs(x);
  Vector advantages = formulas_.compute_advantages(x[0], change[0]);
  for (std::size_t d = 0; d < y.size(); ++d) {
    change[d] = scale_vector(std::move(change[d]), direction_);
    if (learning_.discount.empty()) continue;
    Vector finite = y[d];
    std::ranges::replace(finite, -INFINITY, 0);
    change[d] =
        add_scaled(change[d], -1,
                   formulas_.scale_by_player(finite, [&](int i) { return learning_.discount[i]; }));
  }
  for (Vector& velocity : change)
    velocity =
        formulas_.scale_by_player(velocity, [&](int i) { return get_learning_rate(learning_, i); });
  return State{std::move(change), std::move(advantages), std::move(x[0])};
}

double BuiltInTrajectory::compute_error_ratio(const DoubledStep& step) const {
  const State& fine = step.increment;
  const State& difference = step.difference;
  double error = compute_relative_error(difference.strategy_sum, fine.strategy_sum,
                                        1 / formulas_.get_max_gain());
  for (std::size_t d = 0; d < fine.variables.size(); ++d)
    error = std::max(error, compute_relative_error(difference.variables[d], fine.variables[d], 1));
  return to_step_ratio(error);
}

}  // namespace ludyn::reference
