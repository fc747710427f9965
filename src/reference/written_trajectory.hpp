#pragma once

#include "reference/trajectory.hpp"
#include "reference/written_rules.hpp"

namespace ludyn::reference {

/// A trajectory of written rules. Its variables are their states.
class WrittenTrajectory final : public Trajectory {
 public:
  WrittenTrajectory(const Environment& environment, State start, WrittenRules rules,
                    const engine::RunSpec& spec, Ties ties);

  const WrittenRules& get_rules() const { return rules_; }
  /// The step or time, including prior runs, at which a strategy became invalid, or NaN.
  double get_failure_time() const { return failure_time_; }
  /// Whether a tangent collapsed within the last `window` steps.
  bool has_collapsed(int direction, double window) const {
    return collapse_times_[direction] > get_time() - window;
  }

  void initialize_tangents(const std::vector<Vector>& tangents, Ties ties) override;
  Vector compute_strategies() const override { return strategies_[0]; }
  Vector compute_scores() const override;
  double compute_log_density() const override;
  bool is_finite() const override;
  Vector select_rest_change(const Vector& state_change, Vector strategy_change) const override;

 private:
  // written_trajectory.cpp: discrete steps, and the constraints on the strategy.
  void run_discrete_step() override;
  void finish_step(double duration) override;
  bool is_stopped() const override;
  /// Records a failure if `strategy` is too far from the simplex.
  void check_strategy(std::span<const double> strategy);
  /// Checks, clips and renormalizes each state of `player`, or of all players, that is a strategy.
  void constrain_states(int player);
  /// Evaluates and checks the strategy of `player`, or of all players.
  void update_strategies(int player);
  static void clip_strategy(std::span<double> strategy);

  // written_flow.cpp: the derivative and the error control of a flow.
  State compute_derivative(const Jet& states, double time) override;
  double compute_error_ratio(const DoubledStep& step) const override;
  double update_min_step(const DoubledStep& step, bool is_accurate) override;
  TimedPoint make_flow_point(const Vector& states, double time) override;
  double compute_state_error(const DoubledStep& step) const;
  double compute_integral_error(const DoubledStep& step) const;
  double compute_probability_error(const DoubledStep& step) const;
  double compute_sliding_step(double end_time) const;

  // written_tangents.cpp: the tangent space, and volume.
  void project_tangent(Vector& tangent, bool is_in_diagonal) const;
  /// Projects a tangent, and subtracts its components along the earlier ones. Returns its norm.
  double orthogonalize_tangent(std::size_t direction);
  void orthonormalize();

  /// The rejected or accepted steps below the sliding step that a flow can take in succession.
  static constexpr double kMaxSmallStepCount = 3000;

  WrittenRules rules_;
  Ties ties_;
  double prior_time_;
  Jet strategies_;
  double max_simplex_distance_ = 1e-9;
  double failure_time_ = NAN;

  bool can_slide_ = false;
  bool reads_time_ = false;  // if so, a step is at most one unit, so that it cannot skip a pulse
  double max_rate_;          // the reciprocal of the flow's time scale
  double small_step_budget_ = kMaxSmallStepCount;

  std::vector<Vector> initial_tangents_;
  Vector collapse_times_;
  double collapse_ratio_;
};

}  // namespace ludyn::reference
