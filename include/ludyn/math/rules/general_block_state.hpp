// The general rule's state between steps, and the computation of the players' signals.
#pragma once

#include "ludyn/math/rules/feedback.hpp"

namespace ludyn::math {

/// `memory` is the previous signal.
template <class Model>
class GeneralBlockState : public BlockState<Model> {
  using T = typename Model::Number;
  using Primal = typename Model::Primal;
  using Vector = typename Model::Vector;
  using PerPlayer = typename Model::PerPlayer;

 public:
  Vector expected_sum;         ///< the unweighted sum of the expected payoffs
  Vector realized_regret;      ///< against the sampled actions
  Vector draw_counts;          ///< per action
  PerPlayer signal_squares;    ///< the adaptive step's squared divisor at the start of the block
  PerPlayer square_increment;  ///< its increase during the block
  PerPlayer rounding_square;   ///< the square of a signal at rounding level
  FeedbackSample<Model> sample, lead_sample;

  LUDYN_FN GeneralBlockState(const Model& game, typename Model::Scratch& arena)
      : BlockState<Model>(game, arena),
        expected_sum(arena.allocate(game.total_action_count())),
        realized_regret(arena.allocate(game.total_action_count())),
        draw_counts(arena.allocate(game.total_action_count())),
        signal_squares(arena.allocate(game.player_count())),
        square_increment(arena.allocate(game.player_count())),
        rounding_square(arena.allocate(game.player_count())),
        sample(game, arena),
        lead_sample(game, arena) {}

  template <class Step, class... Arguments>
  LUDYN_FN void run_step(const Step& step, Arguments&&... arguments) {
    this->model.run_step(step, *this, arguments...);
  }

  /// Computes `signal` at `strategies` for each player i with gets_signal(i). If `Accumulates`, the
  /// strategies and payoffs are added to the block's sums. If `MayBeAbsolute`, kAbsolutePayoffs
  /// stores the pivot's absolute signal, to which the others are relative, in the pivot's entry of
  /// every thread.
  template <bool Accumulates, bool MayBeAbsolute = false, class GetsSignal>
  LUDYN_FN void observe_payoffs(const Vector& strategies, const Primal& exploration,
                                FeedbackSample<Model>& random_inputs, const GetsSignal& gets_signal,
                                Vector& signal) {
    if constexpr (!kIsDual<T>) {
      if (this->model.has_flag(kRandomFeedback)) {
        observe_random_payoffs<Accumulates, MayBeAbsolute>(strategies, exploration, random_inputs,
                                                           gets_signal, signal);
        return;
      }
    }
    compute_expected_signal<Accumulates>(strategies, gets_signal, signal);
    if constexpr (MayBeAbsolute) store_baselines(strategies, signal);
  }

  /// Returns the adaptive step factor, given the ranges of the signal and of its forecast error. It
  /// is 0 until the accumulated signal exceeds rounding level.
  template <class Player>
  LUDYN_FN T adapt_step(Player i, const T& range, const T& forecast_error) {
    square_increment[i] = max(fma(forecast_error, forecast_error, square_increment[i]),
                              square(range) - signal_squares[i]);
    const T sum = signal_squares[i] + square_increment[i];
    return select(sum > rounding_square[i], reciprocal(sqrt(sum)), T(0));
  }

  /// max v - min v, over the entries value(action_index) and the pivot's 0.
  template <class Player, class Value>
  LUDYN_FN T compute_range(Player i, const Value& value) const {
    T max_value(0);
    T min_value(0);
    this->model.for_each_row(i, [&](int k) {
      max_value = max(max_value, value(k));
      min_value = min(min_value, value(k));
    });
    return Model::ThreadGroup::max(max_value) + Model::ThreadGroup::max(T(0) - min_value);
  }

 private:
  LUDYN_FN void store_baselines(const Vector& strategies, Vector& signal) const {
    const Model& game = this->model;
    if (!game.has_flag(kAbsolutePayoffs)) return;
    for_each(game.player_count(), [&](auto i) {
      signal[game.pivot_index(i)] = game.compute_baseline(i, strategies, this->scratch);
    });
  }

  template <bool Accumulates, class GetsSignal>
  LUDYN_FN void compute_expected_signal(const Vector& strategies, const GetsSignal& gets_signal,
                                        Vector& v) {
    const Model& game = this->model;
    for_each(game.player_count(), [&](auto i) {
      if (!Accumulates && !gets_signal(i)) return;
      this->compute_payoffs(i, strategies, StorePayoff<T, Vector>{v});
      if constexpr (Accumulates) {
        T expected_payoff(0);
        game.for_each_row(i, [&](int k) {
          const T probability = strategies[k];
          const T payoff = v[k];
          expected_payoff = fma(probability, payoff, expected_payoff);
          expected_sum[k] = expected_sum[k] + payoff;
          this->strategy_sum[k] = this->strategy_sum[k] + probability;
        });
        const int pivot_index = game.pivot_index(i);
        this->strategy_sum[pivot_index] = this->strategy_sum[pivot_index] + strategies[pivot_index];
        this->payoff_sum[i] = this->payoff_sum[i] + expected_payoff;
      }
    });
  }

  template <bool Accumulates, bool MayBeAbsolute, class GetsSignal>
  LUDYN_FN void observe_random_payoffs(const Vector& strategies, const T& exploration,
                                       FeedbackSample<Model>& random_inputs,
                                       const GetsSignal& gets_signal, Vector& signal) {
    const Model& game = this->model;
    const ArenaScope scope(this->scratch);
    auto mixed = this->scratch.allocate(game.total_action_count());
    auto pure = this->scratch.allocate(game.total_action_count());
    auto normals = this->scratch.allocate(get_slice_length(game));
    if (game.has_flag(kSampled)) {
      for_each(game.player_count(), [&](auto i) {
        const T uniform(RealOf<T>(1) / RealOf<T>(game.count_all_actions(i)));
        game.for_each_action(i, [&](int k) {
          mixed[k] = game.is_action(i, k) ? fma(exploration, uniform - strategies[k], strategies[k])
                                          : T(0);
        });
      });
      if constexpr (Accumulates) compute_expected_signal<true>(mixed, gets_signal, signal);
      draw_actions(game, mixed, random_inputs, pure);
      compute_expected_signal<false>(
          pure, [&](int i) { return Accumulates || gets_signal(i); }, signal);
      if constexpr (Accumulates) count_draws(pure, signal);
    } else {
      compute_expected_signal<Accumulates>(strategies, gets_signal, signal);
    }

    if constexpr (MayBeAbsolute)
      store_baselines(game.has_flag(kSampled) ? pure : strategies, signal);

    if (game.has_flag(kNoisy)) set_normals(game, random_inputs, normals);
    for_each(game.player_count(), [&](auto i) {
      if (!gets_signal(i)) return;
      const T deviation = game.get_parameter(i, kNoise);
      const bool is_absolute = MayBeAbsolute && game.has_flag(kAbsolutePayoffs);
      const int pivot_index = game.pivot_index(i);
      if (game.has_flag(kBandit)) {
        const T noise = game.has_flag(kNoisy) ? deviation * normals[i] : T(0);
        const T at_pivot = apply_importance_weight(*this, i, mixed, pure, noise, signal);
        if (is_absolute) signal[pivot_index] = at_pivot;
      } else if (game.has_flag(kNoisy)) {
        const T at_pivot = add_noise(game, i, deviation, normals, signal);
        if (is_absolute) signal[pivot_index] = fma(deviation, at_pivot, signal[pivot_index]);
      }
    });
  }

  LUDYN_FN void count_draws(const Vector& pure, const Vector& v) {
    const Model& game = this->model;
    for_each(game.player_count(), [&](auto i) {
      const T realized_payoff = Model::ThreadGroup::sum(compute_expected_payoff(game, i, pure, v));
      game.for_each_row(
          i, [&](int k) { realized_regret[k] = realized_regret[k] + (v[k] - realized_payoff); });
      realized_regret[game.pivot_index(i)] = realized_regret[game.pivot_index(i)] - realized_payoff;
      game.for_each_action(i, [&](int k) { draw_counts[k] = draw_counts[k] + pure[k]; });
    });
  }
};

}  // namespace ludyn::math
