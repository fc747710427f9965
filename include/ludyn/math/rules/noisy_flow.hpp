// The flow with Brownian payoff noise, dy = eta ((v - alpha y) dt + sigma dW), by the stochastic
// Heun method at a constant step. For additive noise it has strong order 1 and weak order 2. With
// the drift f, and the step's noise n,
//
//   y* = y + h f(y) + n,   y' = y + h (f(y) + f(y*)) / 2 + n.
//
// A macro step is one step. The payoffs and strategies are integrated with the same two stages.
#pragma once

#include "ludyn/math/rules/general_block_state.hpp"

namespace ludyn::math {

struct NoisyFlow : BasicRule {
  template <class Model>
  using WorkingState = GeneralBlockState<Model>;

  LUDYN_FN static constexpr bool supports_observer(int observer) {
    return observer == kRegret || observer == kReturns || observer == kConvergence;
  }
  LUDYN_FN static constexpr int count_field_evaluations(int) { return 2; }

  /// Step t draws its Wiener increments from observation 2t, and its bridge from 2t + 1. Events are
  /// detected only after full steps.
  template <class Model, class Observer>
  LUDYN_FN static void run(WorkingState<Model>& current, const typename Model::StateView& state,
                           const StepBlock& block, Observer& observer) {
    using T = typename Model::Number;
    using Real = RealOf<T>;
    const NoiseGrid& grid = current.model.params().noise_grid;
    const FeedbackSampler<Model> sampler(current.model, state, grid.purpose);
    fill(current.model.total_action_count(), current.expected_sum, T(0));

    const Index first_step = pin_in_register(grid.first_step + block.first_step);
    const int full_step_count = count_discrete_steps(block);
    // The bridge's square root would amplify the rounding of the fraction, so both are from f64.
    const double fraction = block.step_count - full_step_count;
    const auto last_size = pin_in_register(static_cast<Real>(fraction));
    const auto bridge_variance = pin_in_register(static_cast<Real>(fraction * (1 - fraction)));
    const int step_count = full_step_count + (last_size > 0 ? 1 : 0);
    LUDYN_NO_UNROLL
    for (int step = 0; step < step_count; ++step) {
      const bool is_partial = step == full_step_count;
      sampler.draw_sample(2 * (first_step + step), current.sample);
      if (is_partial) sampler.draw_sample(2 * (first_step + step) + 1, current.lead_sample);
      current.run_step(HeunStep<Observer::kNeedsAverages>{is_partial},
                       T(is_partial ? last_size : Real(1)), T(bridge_variance));
      if (!is_partial) observer.on_discrete_step(step + 1);
    }
    current.commit_block(state, current.expected_sum, observer);
  }

 private:
  template <bool NeedsAverages>
  struct HeunStep {
    bool is_partial;

    /// Distinguishes the traces of one step type.
    LUDYN_FN int get_variant() const { return is_partial ? 1 : 0; }

    /// Advances by the fraction `size` of a step. The Brownian bridge gives the noise of a partial
    /// step: `size` times the full step's, plus an independent term of variance size (1 - size).
    template <class State, class T>
    LUDYN_FN void operator()(State& current, const T& size, const T& bridge_variance) const {
      const auto& model = current.model;
      const ArenaScope scope(current.scratch);
      auto noise = current.scratch.allocate(model.total_action_count());
      auto predictor = current.scratch.allocate(model.total_action_count());
      auto v = current.scratch.allocate(model.total_action_count());
      model.for_each_row([&](int k) { noise[k] = T(0); });
      add_sample_noise(current, current.sample, size, noise);
      if (is_partial) add_sample_noise(current, current.lead_sample, sqrt(bridge_variance), noise);

      const T half_size = T(0.5) * size;
      auto& increment = current.score_increment;
      for_each(model.player_count(), [&](auto i) {
        evaluate_stage(current, i, current.x, half_size, v);
        if (!model.has_flag(kDiscounted)) {
          model.for_each_row(i, [&](int k) {
            increment[k] = fma(half_size, v[k], increment[k] + noise[k]);
            predictor[k] = fma(half_size, v[k], increment[k]);
          });
          current.compute_strategies(i, predictor, predictor);
          return;
        }
        // With a = h eta alpha, y' = (1 - a + a^2/2) y + (1 - a/2) n + h ((1 - a) v + v*) / 2.
        const T a = size * model.get_parameter(i, kDiscountPerStep);
        const T noise_weight = fma(T(-0.5), a, T(1));
        model.for_each_row(i, [&](int k) {
          predictor[k] = fma(size, v[k], apply_discount(increment[k], a) + noise[k]);
        });
        current.compute_strategies(i, predictor,
                                   compose_discounts(current.discounted_fraction[i], a), predictor);
        current.discount_scores(i, a * noise_weight);
        model.for_each_row(i, [&](int k) {
          increment[k] =
              fma(half_size * (T(1) - a), v[k], fma(noise_weight, noise[k], increment[k]));
        });
      });
      for_each(model.player_count(), [&](auto i) {
        evaluate_stage(current, i, predictor, half_size, v);
        model.for_each_row(i, [&](int k) { increment[k] = fma(half_size, v[k], increment[k]); });
        current.compute_strategies(i, increment, current.x);
      });
    }

    /// Sets player i's payoffs `v` at the strategies x, and adds the stage to the block's sums.
    template <class State, class Player, class Vector, class T>
    LUDYN_FN static void evaluate_stage(State& current, Player i, const Vector& x, const T& weight,
                                        Vector& v) {
      const auto& model = current.model;
      current.compute_payoffs(i, x, StorePayoff<T, Vector>{v});
      if constexpr (NeedsAverages) {
        current.payoff_sum[i] =
            fma(weight, compute_expected_payoff(model, i, x, v), current.payoff_sum[i]);
        model.for_each_row(i, [&](int k) {
          current.expected_sum[k] = fma(weight, v[k], current.expected_sum[k]);
        });
        model.for_each_action(i, [&](int k) {
          current.strategy_sum[k] = fma(weight, x[k], current.strategy_sum[k]);
        });
      }
    }
  };

  /// Adds `weight` times one step's noise from `sample`, relative to the pivots', to `noise`.
  template <class State, class Sample, class T, class Vector>
  LUDYN_FN static void add_sample_noise(State& current, const Sample& sample, const T& weight,
                                        Vector& noise) {
    const auto& model = current.model;
    const ArenaScope scope(current.scratch);
    auto normals = current.scratch.allocate(get_slice_length(model));
    set_normals(model, sample, normals);
    for_each(model.player_count(), [&](auto i) {
      add_noise(model, i, weight * model.get_parameter(i, kNoise), normals, noise);
    });
  }
};

}  // namespace ludyn::math
