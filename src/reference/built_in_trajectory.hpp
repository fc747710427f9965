#pragma once

#include "reference/discrete_rule.hpp"
#include "reference/trajectory.hpp"

namespace ludyn::reference {

/// A trajectory of the flow, FTRL or FTRL+. Its variables are the scores.
class BuiltInTrajectory final : public Trajectory {
 public:
  /// `direction` is -1 to run the flow backward.
  BuiltInTrajectory(const Environment& environment, State start, double direction);

  /// The constant step of the flow with noise, and the source of its Wiener increments.
  struct NoiseSource {
    double step;
    math::NoiseGrid grid;
    RandomInputs inputs;
  };

  DiscreteRule rule;
  std::optional<NoiseSource> noise_source;

  void advance_to(double time, const std::function<void(double)>& on_step) override;

  /// The first (actions - players) tangents perturb the scores, and with them the initial memory.
  /// Any others perturb only the memory.
  void initialize_tangents(const std::vector<Vector>& tangents, Ties ties) override;
  Vector compute_strategies() const override {
    return formulas_.compute_strategies(state_.variables[0]);
  }
  Vector compute_scores() const override { return state_.variables[0]; }
  double compute_log_density() const override {
    return formulas_.compute_log_density(state_.variables[0]);
  }
  bool is_finite() const override;

 private:
  void run_discrete_step() override { rule.run_step(state_); }
  State compute_derivative(const Jet& y, double time) override;
  double compute_error_ratio(const DoubledStep& step) const override;
  TimedPoint make_flow_point(const Vector& y, double time) override {
    return {time, formulas_.compute_strategies(y)};
  }
  void finish_step(double duration) override;
  void orthonormalize();
  /// Sets the state to that after `fraction` of a stochastic Heun step from `grid_state_`.
  void run_noisy_step(const NoiseSource& source, double fraction);

  double direction_;
  std::size_t finite_score_count_;
  State grid_state_;  // of the flow with noise, after its full steps
  std::int64_t noisy_step_count_ = 0;
  Ties ties_;
  std::size_t score_tangent_count_ = 0;
};

}  // namespace ludyn::reference
