// Drives the program of a written flow, whose sections are the stages of an embedded Runge-Kutta
// pair of orders 5 and 4; see src/compiler/flow_sections.cpp. A macro step is one step of the pair.
#pragma once

#include "ludyn/math/rules/general.hpp"
#include "ludyn/math/rules/program_state.hpp"

namespace ludyn::math {

/// The step size, in nominal macro steps, at which a discontinuous flow slides along a switching
/// surface. Error control alone would never leave the surface.
inline constexpr double kSlidingStep = 1e-3;

/// Selects each lane's step sizes within one block. Times are in nominal macro steps, and errors
/// are squared multiples of the tolerance.
template <class T>
class EmbeddedStepController {
  using Mask = MaskOf<T>;

 public:
  LUDYN_FN EmbeddedStepController(const T& span, bool may_slide)
      : span_(span), may_slide_(may_slide) {}

  LUDYN_FN const T& elapsed() const { return elapsed_; }
  LUDYN_FN Mask is_running() const { return elapsed_ < span_; }
  LUDYN_FN void stop_lanes(const Mask& lanes) { elapsed_ = select(lanes, span_, elapsed_); }
  /// Returns a size whose end time is representable.
  LUDYN_FN T propose_step() const { return min(elapsed_ + size_, span_) - elapsed_; }

  /// Updates the size, and returns the accepted lanes. An error of NaN rejects the step.
  LUDYN_OUT_OF_LINE Mask accept_step(const T& size, const T& error, const T& relative_error) {
    const Mask failed = (!(error <= T(1)) && size_ > min_size_) ||
                        (relative_error > T(1) && size_ > T(kMinRelativeStep));
    const Mask accepted = is_running() && !failed;
    elapsed_ = select(accepted, min(elapsed_ + size_, span_), elapsed_);
    min_size_ = max(T(kMinStep), elapsed_ * T(8 * kEpsilon<T>));
    if (may_slide_) {
      const T credit = select(accepted && !(debt_ > T(kMaxDebt)), size * T(1 / kMinMeanStep), T(0));
      debt_ =
          select(debt_ > T(kMaxDebt + kSlidingStepCount), T(0), max(debt_ + T(1) - credit, T(0)));
      min_size_ = select(debt_ > T(kMaxDebt), T(kSlidingStep), min_size_);
    }
    const T relative_limit = max(size * compute_growth(relative_error), T(kMinRelativeStep));
    size_ = max(min(min(size * compute_growth(error), relative_limit), T(1)), min_size_);
    return accepted;
  }

 private:
  static constexpr double kMinStep = 1e-12;
  /// Tiny probabilities are controlled in relative terms, but only down to this size, since that
  /// control cannot succeed where one leaves zero or is rounding error.
  static constexpr double kMinRelativeStep = 1.0 / 16;
  /// `debt_` counts the attempts in excess of one per kMinMeanStep of time. More than an isolated
  /// discontinuity needs start a run of sliding steps, after which error control is tried again.
  static constexpr double kMinMeanStep = 1e-4;
  static constexpr int kMaxDebt = 200;
  static constexpr int kSlidingStepCount = 512;

  /// The error is O(size^5).
  LUDYN_FN static T compute_growth(const T& error) {
    const T bounded = select(error < T(1e8), max(error, T(1e-6)), T(1e8));
    return T(0.85) * exp2(T(-0.1) * log2(bounded));
  }

  T span_;
  bool may_slide_;
  T elapsed_{0};
  T size_{0.125};
  T min_size_{kMinStep};
  T debt_{0};
};

struct WrittenFlow : BasicWrittenRule {
  /// A flow that needs more attempts in one block is too stiff, and fails.
  static constexpr int kMaxAttemptCount = 1 << 20;

  LUDYN_FN static constexpr int count_field_evaluations(int) {
    constexpr int kTypicalStepCount = 10;
    return kTypicalStepCount * (kFlowStageCount - 1);
  }

  template <class Model>
  LUDYN_OUT_OF_LINE static void load(ProgramState<Model>& current,
                                     const typename Model::StateView& state,
                                     const StepBlock& block) {
    load_program(current, state, block);
    current.run_section(current.template get_section<kStepSection>());
    current.run_section(current.template get_section<kBeginFlowSection>());
    current.publish_strategies(get_path_slot(current.model));
  }

  template <class Model, class Observer>
  LUDYN_FN static void run(ProgramState<Model>& current, const typename Model::StateView& state,
                           const StepBlock& block, Observer& observer) {
    using T = typename Model::Number;
    const Model& model = current.model;
    const auto action_count = model.total_action_count();
    const auto before = current.scratch.allocate_global(action_count);
    const auto middle = current.scratch.allocate_global(action_count);
    GeneralRule::load_accumulators<Observer::kNeedsAverages>(current, state);
    EmbeddedStepController<T> controller(pin_in_register(T(block.step_count)),
                                         model.params().written.may_slide);
    const T start_time = pin_in_register(T(current.get_start_time(block)));
    const T duration = pin_in_register(T(model.params().macro_step_duration));
    for (int attempt = 0; attempt < kMaxAttemptCount && any(controller.is_running()); ++attempt) {
      const T time = controller.elapsed();
      const T size = controller.propose_step();
      if constexpr (Observer::kNeedsPath)
        save_node(current, kStepStart, get_path_slot(model), kVelocitySlot, before);
      const MaskOf<T> accepted = attempt_step(current, controller, start_time, duration, size);
      if constexpr (Observer::kNeedsPath) {
        if (!any(accepted)) continue;
        current.run_section(current.template get_section<kStepSection>());  // at the midpoint
        save_node(current, kStepMiddle,
                  model.has_flag(kFixedPointCriterion) ? Slot{kTrialRestStateSlot}
                                                       : Slot{kTrialStrategySlot},
                  kTrialVelocitySlot, middle);
        current.publish_strategies(get_path_slot(current.model));
        observer.on_flow_step(before, middle, time, size, accepted);
      }
    }
    for_each(model.player_count(), [&](auto i) {
      T& is_valid = current.evaluator.get_entry(kIsValidSlot, i);
      is_valid = select(controller.is_running(), T(0), is_valid);
    });
    store_program(current, state, block, observer);
  }

 private:
  template <class Model>
  LUDYN_FN static Slot get_path_slot(const Model& model) {
    return model.has_flag(kFixedPointCriterion) ? Slot{kRestStateSlot} : Slot{kStrategySlot};
  }

  template <class Model, class T>
  LUDYN_OUT_OF_LINE static MaskOf<T> attempt_step(ProgramState<Model>& current,
                                                  EmbeddedStepController<T>& controller,
                                                  const T& start_time, const T& duration,
                                                  const T& size) {
    auto& evaluator = current.evaluator;
    evaluator.set_scalar(kTimeSlot, fma(controller.elapsed(), duration, start_time));
    evaluator.set_scalar(kStepSizeSlot, size * duration);
    LUDYN_NO_UNROLL
    for (int stage = 0; stage < kFlowStageCount; ++stage) {
      if (stage > 0) current.run_section(current.template get_section<kStepSection>());
      evaluator.program.template dispatch_section<kFirstStageSection, kFlowStageCount>(
          stage, [&](const auto& section) { current.run_section(section); });
    }
    const auto sum_players = [&](Slot slot) {
      T sum(0);
      for_each(current.model.player_count(),
               [&](auto i) { sum = sum + evaluator.get_entry(slot, i); });
      return sum;
    };
    const MaskOf<T> accepted =
        controller.accept_step(size, sum_players(kErrorSlot), sum_players(kRelativeErrorSlot));
    evaluator.set_scalar(kIsAcceptedSlot, indicator<T>(accepted));
    current.run_section(current.template get_section<kAcceptSection>());
    controller.stop_lanes(sum_players(kIsValidSlot) < T(int{current.model.player_count()}));
    return accepted;
  }

  /// Saves a node of the dense output.
  template <class Model>
  LUDYN_FN static void save_node(ProgramState<Model>& current, StepNode node, Slot strategy_slot,
                                 Slot velocity_slot, const typename Model::GlobalVector& saved) {
    const auto action_count = current.model.total_action_count();
    typename Model::Vector strategies{};
    typename Model::Vector velocity{};
    current.evaluator.open_masked_slot(strategy_slot, strategies);
    current.evaluator.open_masked_slot(velocity_slot, velocity);
    for_each(action_count, [&](int k) {
      saved[k] = strategies[k];
      current.node_velocities[node * action_count + k] = velocity[k];
    });
  }
};

}  // namespace ludyn::math
