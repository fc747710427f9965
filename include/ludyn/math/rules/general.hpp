// The discrete rule selected by KernelParams::flags. With the signals g of feedback.hpp,
//
//   y_{t+1/2} = (1 - gamma_t alpha) y_t + gamma_t (lambda g_t + (1 - lambda) g_{t-1/2}),
//   y_{t+1}   = (1 - eta_t alpha) y_t + eta_t g_{t+1/2}.
//
// FTRL uses only the second line, with g_t. With alternation, a step has one turn per player.
#pragma once

#include "ludyn/math/rules/general_block_state.hpp"

namespace ludyn::math {

/// The decaying step sizes and exploration weights at step t.
template <class Real>
class StepSchedule {
 public:
  struct Values {
    Real weight, lead_weight, exploration, lead_exploration;
  };

  LUDYN_FN explicit StepSchedule(const KernelParams& params)
      : initial_{1, 1, to_real(params.exploration.initial),
                 to_real(params.lead_exploration.initial)},
        decay_{to_real(params.decay), to_real(params.lead_decay), to_real(params.exploration.decay),
               to_real(params.lead_exploration.decay)} {}

  LUDYN_FN Values evaluate(Real t) const {
    if (decay_.weight + decay_.lead_weight + decay_.exploration + decay_.lead_exploration == 0)
      return initial_;
    const Real log_t = log2(t);
    const auto compute_decay = [&](Real decay) { return decay == 0 ? 1 : exp2(-decay * log_t); };
    return {compute_decay(decay_.weight), compute_decay(decay_.lead_weight),
            initial_.exploration * compute_decay(decay_.exploration),
            initial_.lead_exploration * compute_decay(decay_.lead_exploration)};
  }

 private:
  LUDYN_FN static Real to_real(double value) { return pin_in_register(static_cast<Real>(value)); }

  Values initial_, decay_;
};

struct GeneralRule : BasicRule {
  template <class Model>
  using WorkingState = GeneralBlockState<Model>;

  LUDYN_FN static constexpr bool supports_flags(int flags) {
    return (flags & ~(kDiscounted | kExtrapolates | kAlternating | kAdaptiveSteps |
                      kRandomFeedback | kBandit | kScheduled)) == 0;
  }
  LUDYN_FN static constexpr bool supports_observer(int observer) {
    return observer != kNullObserver;
  }

  template <bool NeedsAverages, bool NeedsPath>
  struct UpdateStep {
    int active_player;  ///< or kAllPlayers

    /// Distinguishes the traces of one step type.
    LUDYN_FN int get_variant() const { return 1 + active_player; }

    /// `weight` is eta_t / eta_1, and `lead_weight` is gamma_t / gamma_1.
    template <class WorkingState, class P>
    LUDYN_FN void operator()(WorkingState& current, const P& weight, const P& lead_weight,
                             const P& exploration, const P& lead_exploration) const {
      const auto& model = current.model;
      const auto is_updated = [&](int i) {
        return active_player == kAllPlayers || active_player == i;
      };
      const ArenaScope scope(current.scratch);
      auto forecast = current.scratch.allocate(model.total_action_count());
      auto leading = current.scratch.allocate(model.total_action_count());
      auto signal = current.scratch.allocate(model.total_action_count());
      if (model.has_flag(kUsesPresent))
        current.template observe_payoffs<false>(current.x, lead_exploration, current.lead_sample,
                                                is_updated, forecast);
      if (model.has_flag(kExtrapolates)) {
        for_each(model.player_count(),
                 [&](auto i) { extrapolate(current, i, lead_weight, forecast, leading); });
      }
      current.template observe_payoffs<NeedsAverages>(
          model.has_flag(kExtrapolates) ? leading : current.x, exploration, current.sample,
          is_updated, signal);
      for_each(model.player_count(), [&](auto i) {
        if (!is_updated(i)) return;
        update_scores(current, i, weight, forecast, signal);
        if (NeedsPath || model.has_flag(kUsesPresent) || !model.has_flag(kExtrapolates))
          current.compute_strategies(i, current.score_increment, current.x);
      });
    }
  };

  template <class Model, class Observer>
  LUDYN_FN static void run(WorkingState<Model>& current, const typename Model::StateView& state,
                           const StepBlock& block, Observer& observer) {
    using P = typename Model::Primal;
    using Real = RealOf<P>;
    const Model& model = current.model;
    const KernelParams& params = model.params();
    load_accumulators<Observer::kNeedsAverages>(current, state);
    const auto draw_samples = make_sampler(current, state);

    const Index prior_steps =
        pin_in_register(static_cast<Index>(params.prior_elapsed_time) + block.first_step);
    const auto first = pin_in_register(static_cast<Real>(prior_steps));
    const StepSchedule<Real> schedule(params);
    const int step_count = count_discrete_steps(block);
    const int turn_count = model.has_flag(kAlternating) ? int{model.player_count()} : 1;
    for (int step = 1; step <= step_count; ++step) {
      const auto values = schedule.evaluate(first + Real(step));
      const auto run_turn = [&](int turn, int active_player) {
        draw_samples((prior_steps + step - 1) * turn_count + turn);
        current.run_step(UpdateStep<Observer::kNeedsAverages, Observer::kNeedsPath>{active_player},
                         P(values.weight), P(values.lead_weight), P(values.exploration),
                         P(values.lead_exploration));
      };
      if (model.has_flag(kAlternating)) {
        for_each(model.player_count(), [&](int i) { run_turn(i, i); });
      } else {
        run_turn(0, kAllPlayers);
      }
      observer.on_discrete_step(step);
    }
    store_accumulators<Observer::kNeedsAverages>(current, state);
    current.commit_block(state, current.expected_sum, observer);
  }

  template <bool NeedsAverages, class Model>
  LUDYN_OUT_OF_LINE static void load_accumulators(WorkingState<Model>& current,
                                                  const typename Model::StateView& state) {
    using T = typename Model::Number;
    const Model& model = current.model;
    const StateLayout& layout = model.params().state;
    const auto saved = state.recompute_address();
    if constexpr (NeedsAverages) {
      for_each(model.total_action_count(), [&](int k) {
        current.expected_sum[k] = current.realized_regret[k] = current.draw_counts[k] = T(0);
      });
    }
    if (model.has_flag(kUsesPast))
      model.for_each_row([&](int k) { current.memory[k] = narrow<T>(saved[layout.memory + k]); });
    for_each(model.player_count(), [&](int i) {
      if (model.has_flag(kAdaptiveSteps)) {
        current.signal_squares[i] = pin_in_register(narrow<T>(saved[layout.signal_squares + i]));
        current.rounding_square[i] =
            pin_in_register(narrow<T>(saved[layout.signal_squares + model.player_count() + i]));
      }
      current.square_increment[i] = current.lead_sample.action[i] = T(0);
    });
  }

  template <bool NeedsAverages, class Model>
  LUDYN_OUT_OF_LINE static void store_accumulators(const WorkingState<Model>& current,
                                                   const typename Model::StateView& state) {
    using Wide = typename Model::Wide;
    const Model& model = current.model;
    const KernelParams& params = model.params();
    const StateLayout& layout = params.state;
    const auto saved = state.recompute_address();
    if (model.has_flag(kUsesPast))
      model.for_each_row([&](int k) { saved[layout.memory + k] = widen(current.memory[k]); });
    for_each(model.player_count(), [&](auto i) {
      if (model.has_flag(kAdaptiveSteps))
        saved[layout.signal_squares + i] =
            saved[layout.signal_squares + i] + widen(current.square_increment[i]);
      if (!model.has_flag(kSampled)) return;
      saved[layout.last_actions + i] = widen(current.sample.action[i]);
      saved[layout.last_actions + params.player_count + i] = widen(current.lead_sample.action[i]);
      if constexpr (NeedsAverages) {
        const Wide unit(params.player[i].scale);
        model.for_each_action(i, [&](int k) {
          saved[layout.realized_regret + k] =
              fma(widen(current.realized_regret[k]), unit, saved[layout.realized_regret + k]);
          saved[layout.draw_counts + k] =
              saved[layout.draw_counts + k] + widen(current.draw_counts[k]);
        });
      }
    });
  }

 private:
  static constexpr int kAllPlayers = -1;

  /// Returns a function that draws the feedback samples of a turn, given its index.
  template <class Model>
  LUDYN_FN static auto make_sampler(WorkingState<Model>& current,
                                    const typename Model::StateView& state) {
    if constexpr (kIsDual<typename Model::Number>) {
      return [](Index) {};
    } else {
      return [&current, sampler = FeedbackSampler<Model>(current.model, state)](Index turn) {
        if (!current.model.has_flag(kRandomFeedback)) return;
        if (current.model.has_flag(kUsesPresent))
          sampler.draw_sample(2 * turn, current.lead_sample);
        sampler.draw_sample(2 * turn + 1, current.sample);
      };
    }
  }

  template <class WorkingState, class Player, class P, class Vector>
  LUDYN_FN static void extrapolate(WorkingState& current, Player i, const P& lead_weight,
                                   Vector& forecast, Vector& leading) {
    const auto& model = current.model;
    const auto& past = current.memory;
    if (model.has_flag(kUsesPast)) {
      const P lambda = model.get_parameter(i, kLambda);
      model.for_each_row(i, [&](int k) {
        forecast[k] =
            model.has_flag(kUsesPresent) ? fma(lambda, forecast[k] - past[k], past[k]) : past[k];
      });
    }
    P weight = lead_weight * model.get_parameter(i, kLeadRatio);
    if constexpr (!kIsDual<typename WorkingState::Number>) {
      if (model.has_flag(kAdaptiveSteps))
        weight =
            weight * current.adapt_step(
                         i, current.compute_range(i, [&](int k) { return forecast[k]; }), P(0));
    }
    const P fraction = weight * model.get_parameter(i, kDiscountPerStep);
    model.for_each_row(i, [&](int k) {
      leading[k] =
          fma(weight, forecast[k],
              model.has_flag(kDiscounted) ? apply_discount(current.score_increment[k], fraction)
                                          : current.score_increment[k]);
    });
    current.compute_strategies(
        i, leading, compose_discounts(get_primal(current.discounted_fraction[i]), fraction),
        leading);
  }

  template <class WorkingState, class Player, class P, class Vector>
  LUDYN_FN static void update_scores(WorkingState& current, Player i, P weight,
                                     const Vector& forecast, const Vector& signal) {
    const auto& model = current.model;
    if constexpr (!kIsDual<typename WorkingState::Number>) {
      if (model.has_flag(kAdaptiveSteps)) {
        weight = current.adapt_step(
            i, current.compute_range(i, [&](int k) { return signal[k]; }),
            current.compute_range(i, [&](int k) { return signal[k] - forecast[k]; }));
      }
    }
    if (model.has_flag(kDiscounted))
      current.discount_scores(i, weight * model.get_parameter(i, kDiscountPerStep));
    model.for_each_row(i, [&](int k) {
      current.score_increment[k] = fma(weight, signal[k], current.score_increment[k]);
      if (model.has_flag(kUsesPast)) current.memory[k] = signal[k];
    });
  }
};

}  // namespace ludyn::math
