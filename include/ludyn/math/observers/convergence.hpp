// Tracks the first time at which the residual is within a threshold, and the last time at which it
// entered. A trajectory is finished once it can no longer exit.
#pragma once

#include "ludyn/math/core/root.hpp"
#include "ludyn/math/game/residual.hpp"
#include "ludyn/math/observers/dense_output.hpp"
#include "ludyn/math/observers/null_observer.hpp"
#include "ludyn/math/observers/trapping.hpp"

namespace ludyn::math {

/// Residuals are relative to the threshold, so a lane is inside if its residual is at most 1.
template <class Model>
class ConvergenceObserver : public NullObserver<Model> {
  using T = typename Model::Number;
  using Real = RealOf<T>;
  using Mask = MaskOf<T>;
  using Wide = typename Model::Wide;
  using GlobalVector = typename Model::GlobalVector;

 public:
  static constexpr bool kNeedsPath = true;
  static constexpr bool kCanFinish = true;

  LUDYN_OUT_OF_LINE ConvergenceObserver(BlockState<Model>& current,
                                        const typename Model::StateView& state,
                                        const StepBlock& block)
      : current_(current),
        state_(state),
        first_step_(block.first_step),
        end_fraction_((static_cast<double>(block.first_step) + block.step_count) *
                      params().macro_step_duration / params().horizon),
        is_full_block_(block.step_count == params().macro_steps_per_block),
        is_active_(read_column(params().state.finished) < T(1)),
        is_inside_(is_finite(read_column(params().state.converged_at))),
        has_hit_(is_finite(read_column(params().state.hitting_time))) {
    if (block.first_step == 0 || params().is_continuous) on_discrete_step(0);
  }

  LUDYN_FN void on_discrete_step(int step_count) {
    compute_end_residual(latest_residual_);
    block_maximum_ = max(block_maximum_, latest_residual_);
    const Mask inside = latest_residual_ <= T(1);
    if (any((inside && !is_inside_) || (is_inside_ && !inside)))
      update_membership(inside, !is_inside_, T(Real(step_count)));
  }

  /// Searches the macro step only if its three sampled residuals admit a crossing between them.
  LUDYN_OUT_OF_LINE void on_flow_step(const GlobalVector& before, const GlobalVector& middle,
                                      const T& time, const T& step_size, const Mask& accepted) {
    const T first = latest_residual_;
    const T middle_residual =
        has_fixed_point_criterion()
            ? compute_speed([&](int k) { return get_written_velocity(current_, kStepMiddle, k); })
            : compute_residual([&](int k) { return middle[k]; });
    T last(0);
    compute_end_residual(last);
    const T min_value = min(min(first, middle_residual), last);
    const T max_value = max(max(first, middle_residual), last);
    latest_residual_ = select(accepted, last, first);
    block_maximum_ = max(block_maximum_, select(accepted, max_value, T(0)));

    const Mask lanes = is_active_ && accepted;
    const T concavity = max(T(2) * middle_residual - first - last, T(0));
    const Mask may_hit = lanes && !has_hit_ && min_value < T(kSearchResidual) &&
                         min_value - T(2) * (max_value - min_value) <= T(1);
    const Mask may_enter = lanes && last <= T(1) && (!is_inside_ || max_value + concavity > T(1));
    const Mask exits = lanes && is_inside_ && !(last <= T(1));
    if (any(exits)) update_membership(is_inside_ && !exits, exits, time);
    if (!any(may_hit || may_enter)) return;

    const DenseOutput<Model> dense_output(current_, before, middle, step_size);
    const auto to_macro_steps = [&](const T& s) { return fma(T(0.5) * step_size, s + T(1), time); };
    Mask pending = may_hit;
    LUDYN_NO_UNROLL
    for (int direction = 1; direction >= -1; direction -= 2) {
      const Crossing crossing = find_crossing(dense_output, step_size, T(Real(direction)), pending);
      if (direction > 0) {
        // A first hit that persists to the end of the macro step is also the last entry.
        const Mask stays = crossing.is_found && last <= T(1);
        update_membership(is_inside_ || crossing.is_found, crossing.is_found,
                          to_macro_steps(crossing.s));
        update_membership(is_inside_ && (stays || !crossing.is_found), stays,
                          to_macro_steps(crossing.s));
        pending = may_enter && !stays;
      } else {
        update_membership(is_inside_ || pending, pending && (crossing.is_found || !is_inside_),
                          to_macro_steps(crossing.s));
      }
    }
  }

  /// Finishes the lanes that are trapped, or that entered from outside and then spent a full block
  /// at rounding level. With random feedback no lane finishes, since noise can cause an exit.
  /// Nor does one under a written rule, whose other states may still move.
  LUDYN_FN void on_block_committed() {
    const Mask candidates = is_active_ && is_inside_;
    if (current_.model.has_flag(kRandomFeedback | kRuleNoise)) return;
    if (end_fraction_ > 0.8 + 1e-9) {
      const int column = params().state.late_peaks + (end_fraction_ > 0.9 + 1e-9 ? 1 : 0);
      write_column(column, is_active_,
                   max(state_.recompute_address()[column], widen(block_maximum_)));
    }
    if (current_.model.has_flag(kWrittenRule) || !any(candidates)) return;
    const Mask trapped = is_trapped(current_, state_);
    const T entry = read_column(params().state.converged_at);
    // Large steps make blocks too short for a perturbation to grow within one.
    constexpr int kMinDwell = 32;
    const T latest_entry(static_cast<Real>(static_cast<double>(first_step_ - kMinDwell) *
                                           params().macro_step_duration));
    const Mask has_stalled = block_maximum_ < T(is_full_block_ ? params().stall_residual : 0) &&
                             entry > T(0) && entry < latest_entry;
    // In f32 a chaotic map can land exactly on a repelling fixed point, so it is perturbed.
    const Mask is_at_rest =
        candidates && entry > T(0) && latest_residual_ < T(params().stall_residual);
    write_column(
        params().state.scores, is_at_rest,
        state_.recompute_address()[params().state.scores] - Wide(params().rest_perturbation));
    const Mask finishes = candidates && (has_stalled || (trapped && is_undiscounted()));
    if (!any(finishes)) return;
    write_column(params().state.finished, finishes, Wide(1));
    for_each(current_.model.total_action_count(), [&](int k) {
      write_column(params().state.final_strategies + k, finishes, widen(current_.x[k]));
    });
  }

 private:
  static constexpr int kSearchResidual = 8;
  static constexpr int kIntervalCount = 8;
  static constexpr int kRefinementCount = 4;
  static constexpr int kMaxBisections = sizeof(Real) == 4 ? 20 : 36;

  struct Crossing {
    Mask is_found;
    T s;  ///< if none is found, the end of the macro step in the search direction
  };

  LUDYN_FN const KernelParams& params() const { return current_.model.params(); }
  LUDYN_FN T read_column(int column) const {
    return pin_in_register(narrow<T>(state_.recompute_address()[column]));
  }
  LUDYN_FN void write_column(int column, const Mask& lanes, const Wide& value) const {
    Wide& cell = state_.recompute_address()[column];
    cell = select(widen(indicator<T>(lanes)) > Wide(0), value, cell);
  }

  LUDYN_FN Mask is_undiscounted() const {
    T total_discount(0);
    if (current_.model.has_flag(kDiscounted))
      for_each(current_.model.player_count(), [&](int i) {
        total_discount = total_discount + current_.model.get_parameter(i, kDiscountPerStep);
      });
    return total_discount <= T(0);
  }

  /// Stores which lanes are inside the threshold. The `entering` lanes entered at `macro_steps`.
  LUDYN_OUT_OF_LINE void update_membership(Mask inside, Mask entering, const T& macro_steps) {
    const Wide time = (Wide(static_cast<double>(first_step_)) + widen(macro_steps)) *
                      Wide(params().macro_step_duration);
    entering = entering && inside && is_active_;
    write_column(params().state.hitting_time, entering && !has_hit_, time);
    write_column(params().state.converged_at, entering, time);
    write_column(params().state.converged_at, is_active_ && !inside, Wide(not_a_number()));
    has_hit_ = has_hit_ || entering;
    is_inside_ = inside;
  }

  LUDYN_FN bool has_fixed_point_criterion() const {
    return current_.model.has_flag(kFixedPointCriterion);
  }

  LUDYN_FN void compute_end_residual(T& residual) const {
    if (!has_fixed_point_criterion())
      return current_.run_step(RelativeResidual{}, current_.x, residual);
    residual = compute_speed([&](int k) { return current_.memory[k]; });
  }

  /// The residual of a written rule that rests away from Nash equilibria.
  template <class Rate>
  LUDYN_FN T compute_speed(const Rate& rate) const {
    const Model& model = current_.model;
    T sum(0);
    for_each(model.player_count(), [&](auto i) {
      T speed(0);
      model.for_each_action(i, [&](int k) { speed = max(speed, abs(rate(k))); });
      sum = fma(model.get_parameter(i, kGapWeight), Model::ThreadGroup::max(speed), sum);
    });
    return sum;
  }

  template <class Probability>
  LUDYN_FN T compute_residual(const Probability& probability) const {
    const ArenaScope scope(current_.scratch);
    auto x = current_.scratch.allocate(current_.model.total_action_count());
    for_each(current_.model.total_action_count(), [&](int k) { x[k] = probability(k); });
    T residual(0);
    current_.run_step(RelativeResidual{}, x, residual);
    return residual;
  }

  /// Finds the first point inside the threshold (direction 1) or the last outside it (-1). The
  /// residual is nonsmooth, so it is sampled on a grid that is refined around the best sample.
  LUDYN_FN Crossing find_crossing(const DenseOutput<Model>& dense_output, const T& step_size,
                                  const T& direction, Mask pending) const {
    const auto excess = [&](const T& u) {
      const auto evaluate = [&](int k) { return dense_output.evaluate(k, direction * u); };
      const T residual =
          has_fixed_point_criterion()
              ? compute_speed([&](int k) { return evaluate(k).rate; }) * reciprocal(step_size)
              : compute_residual([&](int k) { return evaluate(k).value; });
      return direction * (residual - T(1));
    };
    Mask found = T(0) > T(0);
    T above(1), above_value(1), below(1), below_value(-1);
    T from(-1), to(1);
    LUDYN_NO_UNROLL
    for (int refinement = 0; refinement < kRefinementCount && any(pending); ++refinement) {
      const T width = (to - from) * T(1.0 / kIntervalCount);
      T best = from, min_value(kHuge<T>), max_change(0), previous(0);
      LUDYN_NO_UNROLL
      for (int k = 0; k <= kIntervalCount && any(pending); ++k) {
        const T u = fma(T(Real(k)), width, from);
        const T value = excess(u);
        const Mask hit = pending && value <= T(0);
        above = select(hit, k == 0 ? u : u - width, above);
        above_value = select(hit, previous, above_value);
        below = select(hit, u, below);
        below_value = select(hit, value, below_value);
        found = found || hit;
        pending = pending && !hit;
        best = select(value < min_value, u, best);
        min_value = min(min_value, value);
        if (k > 0) max_change = max(max_change, abs(value - previous));
        previous = value;
      }
      pending = pending && min_value <= max_change;
      from = max(best - width, T(-1));
      to = min(best + width, T(1));
    }
    // For q > 1 the residual can fall to 0 just after the threshold, which stalls false position.
    // So the bracket is bisected until both of its residuals are near the threshold.
    LUDYN_NO_UNROLL
    for (int bisection = 0; bisection < kMaxBisections; ++bisection) {
      const Mask is_steep = found && max(above_value, T(0) - below_value) > T(0.5);
      if (!any(is_steep)) break;
      const T u = T(0.5) * (above + below);
      const T value = excess(u);
      above = select(is_steep && value > T(0), u, above);
      above_value = select(is_steep && value > T(0), value, above_value);
      below = select(is_steep && value <= T(0), u, below);
      below_value = select(is_steep && value <= T(0), value, below_value);
    }
    return {found, direction * find_root(excess, above, above_value, below, below_value, found)};
  }

  BlockState<Model>& current_;
  typename Model::StateView state_;
  Index first_step_;
  double end_fraction_;  // the fraction of the horizon at the end of this block
  bool is_full_block_;
  Mask is_active_, is_inside_, has_hit_;
  T latest_residual_{0};
  T block_maximum_{0};
};

}  // namespace ludyn::math
