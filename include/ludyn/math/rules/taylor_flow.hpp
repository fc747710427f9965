// The flow by Taylor series, for small games of up to three players. Each lane's step follows its
// local time scale, and ends where its support changes. The series only integrates the payoffs: a
// step ends at Q(y), so the scores remain the state.
#pragma once

#include "ludyn/math/rules/taylor_step_size.hpp"

namespace ludyn::math {

struct TaylorFlow : BasicRule {
  LUDYN_FN static constexpr bool supports_observer(int observer) { return observer != kTangents; }
  /// One step can span a block, so no evaluation is needed in every macro step.
  LUDYN_FN static constexpr int count_field_evaluations(int) { return 0; }

  template <class Model, class Observer>
  LUDYN_FN static void run(BlockState<Model>& current, const typename Model::StateView& state,
                           const StepBlock& block, Observer& observer) {
    using T = typename Model::Number;
    const auto action_count = current.model.total_action_count();
    const auto before = current.scratch.allocate_global(action_count);
    const auto middle = current.scratch.allocate_global(action_count);
    auto midpoint = current.scratch.allocate(action_count);

    const T span(block.step_count);
    T remaining = span;
    while (any(remaining > T(0))) {
      if constexpr (Observer::kNeedsPath) copy(action_count, current.x, before);
      T size = remaining;
      current.run_step(AdvanceScores{Observer::kNeedsAverages, Observer::kNeedsPath}, size,
                       midpoint);
      current.run_step(UpdateStrategies{}, size);
      if constexpr (Observer::kNeedsPath) copy(action_count, midpoint, middle);
      observer.on_flow_step(before, middle, span - remaining, size, remaining > T(0));
      remaining = remaining - size;
    }
    current.commit_block(state, current.score_increment, observer);
  }

 private:
  /// Takes one step of at most `size`, and sets `size` to its size. A run has one observer, so the
  /// members are constant, and all observers share one instantiation.
  struct AdvanceScores {
    bool needs_averages, needs_path;

    template <class BlockState, class T, class Vector>
    LUDYN_FN void operator()(BlockState& current, T& size, Vector& midpoint) const {
      using Series = TaylorSeries<BlockState>;
      const auto& model = current.model;
      const ArenaScope scope(current.scratch);
      const Series series(current);
      size = select_size(current, series, size);

      // Increments are in nominal steps, which are half a macro step.
      const auto weights = Series::make_integral_weights(size);
      for_each(model.player_count(), [&](auto i) {
        const T pivot_change = series.sum_score_rate(model.pivot_index(i), weights);
        model.for_each_row(i, [&](int k) {
          current.score_increment[k] = fma(T(2), series.sum_score_rate(k, weights) - pivot_change,
                                           current.score_increment[k]);
        });
      });
      if (needs_averages) {
        for_each(model.total_action_count(), [&](int k) {
          current.strategy_sum[k] =
              fma(T(2), max(series.sum_strategy(k, weights), T(0)), current.strategy_sum[k]);
        });
      }
      if (needs_path) {
        const auto powers = Series::make_value_weights(T(0.5) * size);
        for_each(model.total_action_count(),
                 [&](int k) { midpoint[k] = max(series.sum_strategy(k, powers), T(0)); });
      }
    }

    template <class BlockState, class Series, class T>
    LUDYN_FN T select_size(const BlockState& current, const Series& series,
                           const T& max_size) const {
      const auto& model = current.model;
      bool has_entropic_player = false, has_nonsmooth_player = false;
      for_each(model.player_count(), [&](auto i) {
        (model.choice(i) == kEntropy ? has_entropic_player : has_nonsmooth_player) = true;
      });
      T size = min(limit_truncation_error(model, series), max_size);
      if (has_entropic_player) size = limit_score_change(model, series, size);
      if (needs_path) size = limit_dense_output_error(model, series, size);
      if (!has_nonsmooth_player) return size;

      const T overshoot(model.params().min_macro_step);
      const T event = find_support_change(model, series, size + overshoot, current.scratch);
      if (!needs_path) return min(size, event + overshoot);
      // The dense output uses the velocity at a step's end, so only a short step crosses an event.
      return min(size,
                 select(event > T(2) * overshoot, event - T(0.5) * overshoot, event + overshoot));
    }
  };

  /// An iterative choice map is not idempotent, so lanes with a `size` of 0 keep their strategies.
  struct UpdateStrategies {
    template <class BlockState, class T>
    LUDYN_FN void operator()(BlockState& current, const T& size) const {
      const ArenaScope scope(current.scratch);
      auto x = current.scratch.allocate(current.model.total_action_count());
      current.compute_strategies(current.score_increment, x);
      for_each(current.model.total_action_count(),
               [&](int k) { current.x[k] = select(size > T(0), x[k], current.x[k]); });
    }
  };
};

}  // namespace ludyn::math
