#pragma once

#include "compiler/compiler.hpp"
#include "plan/payoff_spread.hpp"

namespace ludyn::engine {

/// How fast written rules move, from probes at a few starts in the first game.
struct Motion {
  /// Per step or unit of time: the rate at which strategies change or, in a flow, separate.
  double rate = 0;
  /// For a discrete rule, the largest Lipschitz constant seen of the change in one step.
  double lipschitz = 0;
  /// Per sweep point: the largest speed of a rest state, which is the unit of the fixed-point
  /// residual.
  std::vector<double> rest_speeds;
};

/// The programs of a run's written rules, and the tables that they read.
class WrittenPlan {
 public:
  /// `params` needs only its flags and its counts.
  WrittenPlan(const RunSpec& spec, std::span<const PayoffSpread> spreads,
              const math::KernelParams& params);

  const compiler::CompiledRules& compiled() const { return compiled_; }
  const std::vector<double>& inputs() const { return inputs_; }
  const std::vector<math::TangentKind>& tangent_kinds() const { return tangent_kinds_; }
  /// Without its pointers.
  const math::WrittenParams& params() const { return compiled_.params; }
  /// The flags that describe the rules.
  int flags() const { return flags_; }
  /// The state that holds the scores, if a block accumulates their increment.
  std::optional<int> get_score_state() const;
  /// A bound on the change of a score in one step, in base 2, or infinity.
  double score_change() const { return score_change_; }
  bool is_smooth() const { return request_.is_smooth; }

  /// `params` must have its players, and `coefficients` the first case's parameters and payoffs.
  Motion measure_motion(math::KernelParams params, const double* coefficients);
  /// Computes the inputs. `params` must have its players and its step duration.
  void set_inputs(const math::KernelParams& params);
  /// The operations of one step or evaluation, without the payoff field.
  double estimate_cost() const;
  int count_field_evaluations() const;

 private:
  void check_precision() const;
  void set_score_form(std::span<const PayoffSpread> spreads, const math::KernelParams& params);
  void set_tangent_kinds();

  const RunSpec& spec_;
  compiler::Request request_;
  std::vector<int> rule_indices_;  // per player
  compiler::CompiledRules compiled_;
  std::vector<double> inputs_;
  std::vector<math::TangentKind> tangent_kinds_;
  int flags_ = math::kWrittenRule;
  double score_change_ = math::infinity();
};

/// The dimension of the tangent space of written rules.
int count_written_dimensions(const Learning& learning, const Shape& shape);

/// The one assigned state of a rule whose volume is defined.
struct VolumeState {
  int index;
  /// The operation that maps it to the strategy, or Op::state if it is the strategy.
  language::Op map;

  bool operator==(const VolumeState&) const = default;
};
/// Empty unless every player has the same one, which alone depends on the start and reproduces it.
std::optional<VolumeState> find_volume_state(const Learning& learning);

}  // namespace ludyn::engine
