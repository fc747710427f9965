// FTRL+:  y_{t+1/2} = y_t + eta (lambda v(x_t) + (1 - lambda) v(x_{t-1/2})),
//         y_{t+1}   = y_t + eta v(x_{t+1/2}).
#pragma once

#include "ludyn/math/rules/predictive_block_state.hpp"

namespace ludyn::math {

/// Mirror-prox (all lambda = 1) omits the past term, and optimistic FTRL (0) the present term.
/// `memory` is v(x_{t-1/2}).
template <bool UsesPresent, bool UsesPast>
struct FtrlPlus : BasicRule {
  template <class Model>
  using WorkingState = PredictiveBlockState<Model>;

  LUDYN_FN static constexpr bool supports_flags(int flags) {
    return flags == ((UsesPresent ? kUsesPresent : 0) | (UsesPast ? kUsesPast : 0));
  }

  template <bool NeedsAverages, bool NeedsPath>
  struct Step {
    template <class BlockState>
    LUDYN_FN void operator()(BlockState& current) const {
      using T = typename BlockState::Number;
      const auto& model = current.model;
      const auto& past = current.memory;
      const ArenaScope scope(current.scratch);
      auto leading = current.scratch.allocate(
          model.total_action_count());  // y_{t+1/2}, overwritten by x_{t+1/2}
      // If the observer does not read x_t, it is computed here and never stored.
      auto strategies = current.scratch.allocate(model.total_action_count());
      if constexpr (UsesPresent && !NeedsPath)
        current.template compute_step_strategies<kCurrentPoint>(current.score_increment,
                                                                strategies);
      for_each(model.player_count(), [&](auto i) {
        if constexpr (UsesPresent) {
          const T lambda = model.get_parameter(i, kLambda);
          current.compute_payoffs(
              i, NeedsPath ? current.x : strategies, [&](int k, const T& present) {
                const T forecast = UsesPast ? fma(lambda, present - past[k], past[k]) : present;
                leading[k] = current.score_increment[k] + forecast;
              });
        } else {
          model.for_each_row(i, [&](int k) { leading[k] = current.score_increment[k] + past[k]; });
        }
        current.template compute_step_strategies<kLeadingPoint>(i, leading, leading);
      });
      for_each(model.player_count(), [&](auto i) {
        current.template play_strategies<NeedsAverages>(i, leading, [&](int k, const T& payoff) {
          current.score_increment[k] = current.score_increment[k] + payoff;
          if constexpr (UsesPast) current.memory[k] = payoff;
        });
        if constexpr (NeedsPath)
          current.template compute_step_strategies<kCurrentPoint>(i, current.score_increment,
                                                                  current.x);
      });
    }
  };

  template <class Model, class Observer>
  LUDYN_FN static void run(WorkingState<Model>& current, const typename Model::StateView& state,
                           const StepBlock& block, Observer& observer) {
    using T = typename Model::Number;
    const Model& model = current.model;
    const auto saved = state.recompute_address() + model.params().state.memory;
    if constexpr (UsesPast)
      model.for_each_row([&](int k) { current.memory[k] = narrow<T>(saved[k]); });

    const int step_count = count_discrete_steps(block);
    for (int step = 1; step <= step_count; ++step) {
      current.run_step(Step<Observer::kNeedsAverages, Observer::kNeedsPath>{});
      observer.on_discrete_step(step);
    }
    if constexpr (UsesPast)
      model.for_each_row([&](int k) { saved.recompute_address()[k] = widen(current.memory[k]); });
    current.commit_block(state, current.score_increment, observer);
  }
};

using MirrorProx = FtrlPlus<true, false>;
using Optimistic = FtrlPlus<false, true>;

}  // namespace ludyn::math
