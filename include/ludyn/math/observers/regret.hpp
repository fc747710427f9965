// Regret and time averages.
//
// Without noise, the flow's regret needs no quadrature, because its cumulative payoff is the
// increase of h*(y) / eta. The observer accumulates the increase of the maximum score and the
// discounted amount, and `measure_regret` adds the remainder.
#pragma once

#include "ludyn/math/game/snapshot.hpp"
#include "ludyn/math/observers/null_observer.hpp"

namespace ludyn::math {

template <class Model>
class RegretObserver : public NullObserver<Model> {
  using Wide = typename Model::Wide;

 public:
  static constexpr bool kNeedsAverages = true;

  LUDYN_FN RegretObserver(BlockState<Model>& current, const typename Model::StateView& state,
                          const StepBlock&)
      : current_(current), state_(state) {}

  template <class Player>
  LUDYN_FN void on_block_end(Player i, const typename Model::Vector& payoff_increment,
                             const Wide& max_score) {
    const Model& model = current_.model;
    const KernelParams& params = model.params();
    const auto regret = state_.recompute_address() + params.state.regret;
    const auto strategy_sum = state_.recompute_address() + params.state.strategy_sum;
    const Wide unit(params.player[i].scale * params.step_duration);
    const Wide sum = Model::ThreadGroup::sum(widen(current_.payoff_sum[i]));
    const auto get_inverse_rate = [&] {
      return get_inverse_learning_rate(
          params, model.get_f64_parameter(i, kInverseLearningRate, state_.recompute_address()));
    };
    const Wide total_payoff = params.is_continuous && !model.has_flag(kNoisy)
                                  ? (max_score + sum) * get_inverse_rate()
                                  : sum * unit;
    model.for_each_row(i, [&](int k) {
      regret[k] = regret[k] + fma(widen(payoff_increment[k]), unit, -total_payoff);
    });
    regret[model.pivot_index(i)] = regret[model.pivot_index(i)] - total_payoff;
    model.for_each_action(i, [&](int k) {
      strategy_sum[k] =
          fma(widen(current_.strategy_sum[k]), Wide(params.step_duration), strategy_sum[k]);
    });
  }

 private:
  const BlockState<Model>& current_;
  typename Model::StateView state_;
};

/// A written or noisy flow integrates its regret directly.
LUDYN_FN bool has_conjugate_regret(const KernelParams& params) {
  return params.is_continuous && !params.has_flag(kWrittenRule | kNoisy);
}

/// Player i's h*(y) / eta, in payoff units times time.
template <class T, class Pointer>
LUDYN_FN T compute_conjugate_payoff(const Snapshot<T, Pointer>& snapshot, int i) {
  return snapshot.make_dual_point(i).compute_conjugate() * snapshot.get_inverse_rate(i);
}

/// Starts the sums from a prior run's values, or from 0.
template <class T, class Pointer>
LUDYN_FN void initialize_regret(const KernelParams& params, const RegretInitialColumns& columns,
                                const Columns<T>& table, const Columns<T>& state,
                                const Snapshot<T, Pointer>& snapshot) {
  const auto restore_column = [&](int column, int given, double factor) {
    if (column == kAbsent) return;
    for_each_action_index(params, [&](const PlayerParams&, int game_index, int action_index) {
      state[column + action_index] =
          given == kAbsent ? T(0) : table[given + game_index] * T(factor);
    });
  };
  const StateLayout& layout = params.state;
  restore_column(layout.regret, columns.given_regret, 1);
  restore_column(layout.strategy_sum, columns.given_average, params.prior_elapsed_time);
  restore_column(layout.realized_regret, columns.given_realized, 1);
  restore_column(layout.draw_counts, columns.given_frequencies, params.prior_elapsed_time);
  for (int i = 0; has_conjugate_regret(params) && i < params.player_count; ++i) {
    const T conjugate = compute_conjugate_payoff(snapshot, i);
    const Columns<T> player_values = state + (layout.regret + params.player[i].action_offset);
    for (int a = 0; a < params.player[i].action_count; ++a)
      player_values[a] = player_values[a] + conjugate;
  }
}

template <class T, class Pointer>
LUDYN_FN void write_regret_bounds(const KernelParams& params, const Snapshot<T, Pointer>& snapshot,
                                  const Columns<T>& bounds) {
  fill(params.player_count, bounds, T(0));
  for (int j = 0; j < params.player_count; ++j) {
    const T width = snapshot.make_dual_point(j).compute_max_coupling();
    for (int i = 0; i < params.player_count; ++i) {
      const double coefficient = params.bound_coefficients[i * params.player_count + j];
      if (coefficient != 0) bounds[i] = fma(T(coefficient), width, bounds[i]);
    }
  }
}

template <class T, class Pointer>
LUDYN_FN void measure_regret(const KernelParams& params, const OutputColumns& columns,
                             const Columns<T>& table, const Columns<T>& state,
                             const Snapshot<T, Pointer>& snapshot) {
  T max_regret(-infinity());
  for (int i = 0; i < params.player_count; ++i) {
    const PlayerParams& player = params.player[i];
    const Columns<T> regret = state + params.state.regret;
    const T conjugate = has_conjugate_regret(params) ? compute_conjugate_payoff(snapshot, i) : T(0);
    for (int a = 0; columns.action_regret != kAbsent && a < player.action_count; ++a) {
      table[columns.action_regret + player.action_offset + a] =
          regret[player.action_index(a)] - conjugate;
    }
    const T best = find_max(player.action_count, regret + player.action_offset) - conjugate;
    table[columns.regret + i] = best;
    max_regret = max(max_regret, best);
  }
  if (columns.correlated_gap != kAbsent)
    table[columns.correlated_gap] = max_regret * T(1 / columns.elapsed);
}

/// Writes the time averages, and the regret against the sampled actions.
template <class T, class Pointer>
LUDYN_FN void measure_averages(const KernelParams& params, const OutputColumns& columns,
                               const Columns<T>& table, const Columns<T>& state,
                               Snapshot<T, Pointer>& snapshot) {
  const StateLayout& layout = params.state;
  for_each_action_index(params, [&](const PlayerParams&, int game_index, int action_index) {
    if (columns.average != kAbsent)
      table[columns.average + game_index] =
          state[layout.strategy_sum + action_index] / T(columns.elapsed);
    if (columns.frequencies != kAbsent)
      table[columns.frequencies + game_index] =
          state[layout.draw_counts + action_index] / T(columns.elapsed);
    if (columns.realized_action_regret != kAbsent)
      table[columns.realized_action_regret + game_index] =
          state[layout.realized_regret + action_index];
  });
  for (int i = 0; columns.realized_regret != kAbsent && i < params.player_count; ++i) {
    const PlayerParams& player = params.player[i];

    table[columns.realized_regret + i] =
        find_max(player.action_count, state + (layout.realized_regret + player.action_offset));
  }
  if (columns.average_gap != kAbsent)
    table[columns.average_gap] = snapshot.compute_average_gap(columns.elapsed);
}

}  // namespace ludyn::math
