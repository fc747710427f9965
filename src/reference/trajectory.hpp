#pragma once

#include <functional>

#include "reference/event_detector.hpp"
#include "reference/feedback.hpp"

namespace ludyn::reference {

/// The objects that a trajectory refers to.
struct Environment {
  const Formulas& formulas;
  const Learning& learning;
  FeedbackSampler& feedback;
  EventDetector& events;
};

/// Advances one trajectory, under a rule that a derived class defines. A flow uses classical
/// Runge-Kutta with step doubling on the variables, the integrals and the tangents together.
class Trajectory {
 public:
  Trajectory(const Environment& environment, State start);
  Trajectory(const Trajectory&) = delete;
  virtual ~Trajectory() = default;

  /// The first `get_diagonal_dimension()` tangents stay within the subspace of symmetric play.
  virtual void initialize_tangents(const std::vector<Vector>& tangents, Ties ties) = 0;
  /// 0 if there is no symmetry, or if symmetric play is stationary.
  std::size_t get_diagonal_dimension() const { return diagonal_dimension_; }

  /// Calls `on_step` with the duration of each step.
  virtual void advance_to(double time, const std::function<void(double)>& on_step);
  const State& get_state() const { return state_; }
  /// The log of each tangent's cumulative growth factor.
  const Vector& get_log_growth() const { return log_growth_; }
  TimedPoint make_current_point();

  virtual Vector compute_strategies() const = 0;
  /// With a maximum of 0 for each player.
  virtual Vector compute_scores() const = 0;
  /// The log of the Shahshahani volume element, relative to the volume element of the variables.
  virtual double compute_log_density() const = 0;
  virtual bool is_finite() const = 0;
  /// The change that the fixed-point residual measures; see language::find_rest_state.
  virtual Vector select_rest_change(const Vector& /*variable_change*/,
                                    Vector strategy_change) const {
    return strategy_change;
  }

 protected:
  struct DoubledStep {
    double duration, end_time;  ///< `end_time` is the next sample time
    State increment;            ///< of two half steps
    State difference;           ///< of that from one whole step
  };

  /// The step's duration, divided by the duration at which `error` would meet the tolerance.
  double to_step_ratio(double error) const;

  virtual void run_discrete_step() = 0;
  virtual State compute_derivative(const Jet& variables, double time) = 0;
  /// See `to_step_ratio`.
  virtual double compute_error_ratio(const DoubledStep& step) const = 0;
  /// Called once per attempt. A flow step of at most the returned duration is never rejected.
  virtual double update_min_step(const DoubledStep& /*step*/, bool /*is_accurate*/) { return 0; }
  virtual TimedPoint make_flow_point(const Vector& variables, double time) = 0;
  /// Called after each accepted step.
  virtual void finish_step(double duration) = 0;
  virtual bool is_stopped() const { return false; }

  bool is_flow() const { return learning_.dynamics == Dynamics::flow; }
  double get_time() const { return time_; }

  const Formulas& formulas_;
  const Learning& learning_;
  FeedbackSampler& feedback_;
  EventDetector& events_;
  State state_;
  Vector log_growth_;
  std::size_t diagonal_dimension_ = 0;

 private:
  void advance_discrete_rule();
  /// Adapts the step size, and advances the state unless the step is rejected.
  void try_flow_step(double end_time);
  State compute_rk4_increment(const Jet& variables, double time, double step);

  double time_ = 0;
  double step_size_;
};

}  // namespace ludyn::reference
