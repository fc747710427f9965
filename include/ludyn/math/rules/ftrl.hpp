// FTRL: y_{t+1} = y_t + eta_t v(x_t), with x_t = Q(y_t) and eta_t = eta / t^decay.
#pragma once

#include "ludyn/math/rules/predictive_block_state.hpp"

namespace ludyn::math {

/// `memory` accumulates the unweighted sum of the payoffs.
struct Ftrl : BasicRule {
  template <class Model>
  using WorkingState = PredictiveBlockState<Model>;

  LUDYN_FN static constexpr bool supports_flags(int flags) { return flags == 0; }

  template <bool NeedsAverages>
  struct Step {
    template <class BlockState, class T>
    LUDYN_FN void operator()(BlockState& current, const T& weight) const {
      for_each(current.model.player_count(), [&](auto i) {
        current.template play_strategies<NeedsAverages>(i, current.x, [&](int k, const T& payoff) {
          current.score_increment[k] = fma(weight, payoff, current.score_increment[k]);
          if constexpr (NeedsAverages) current.memory[k] = current.memory[k] + payoff;
        });
      });
      current.template compute_step_strategies<kLeadingPoint>(current.score_increment, current.x);
    }
  };

  template <class Model, class Observer>
  LUDYN_FN static void run(WorkingState<Model>& current, const typename Model::StateView& state,
                           const StepBlock& block, Observer& observer) {
    using T = typename Model::Number;
    using Real = RealOf<T>;
    const KernelParams& params = current.model.params();
    current.model.for_each_row([&](int k) { current.memory[k] = T(0); });

    const auto decay = pin_in_register(static_cast<Real>(params.decay));
    const auto first_step = pin_in_register(
        static_cast<Real>(params.prior_elapsed_time + static_cast<double>(block.first_step)));
    const int step_count = count_discrete_steps(block);
    T weight(1);
    for (int step = 1; step <= step_count; ++step) {
      if (decay != 0) weight = T(exp2(-decay * log2(first_step + Real(step))));
      current.run_step(Step<Observer::kNeedsAverages>{}, weight);
      observer.on_discrete_step(step);
    }
    current.commit_block(state, current.memory, observer);
  }
};

}  // namespace ludyn::math
