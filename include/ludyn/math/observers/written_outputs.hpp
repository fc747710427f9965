// The initial state and the outputs of written rules.
#pragma once

#include "ludyn/math/game/snapshot.hpp"
#include "ludyn/math/program/initializer.hpp"

namespace ludyn::math {

/// `start` is in game order.
template <class T, class Pointer>
LUDYN_FN void initialize_written_state(const KernelParams& params, const InitialColumns& columns,
                                       const Cases<T>& cases, const Columns<T>& table,
                                       const Columns<T>& state, const Pointer& start,
                                       Arena<T, Pointer> scratch) {
  const WrittenParams& written = params.written;
  const int length = params.total_action_count;
  fill(length, state + params.state.scores, T(0));
  fill(written.constant_row() * length, state + params.state.written, T(0));
  fill(length, get_written_row(params, state, written.failure_row()), T(not_a_number()));
  for_each_action_index(params, [&](const PlayerParams& player, int game_index, int action_index) {
    const auto get_cell = [&](int row) -> T& {
      return get_written_row(params, state, row)[action_index];
    };
    const T factor(1 - get_start_perturbation(params.start_perturbation, game_index));
    get_cell(written.strategy_row()) = start[game_index] * factor;
    for (int j = 0; columns.given_state != kAbsent && j < written.state_count; ++j)
      get_cell(j) = table[columns.given_state + j * length + game_index] * factor;
    for (int j = 0; columns.given_observed != kAbsent && j < written.observation_count; ++j) {
      get_cell(written.observation_row() + j) =
          table[columns.given_observed + j * params.player_count + (&player - params.player)] *
          T(params.prior_elapsed_time);
    }
  });
  Initializer<T, Pointer>(params, cases, state, scratch).run();
}

/// The first step or time at which a player's strategy was invalid, or NaN.
template <class T>
LUDYN_FN T find_failure_time(const KernelParams& params, const Columns<T>& state) {
  const Columns<T> times = get_written_row(params, state, params.written.failure_row());
  T first(not_a_number());
  for (int i = 0; i < params.player_count; ++i) {
    const T time = times[params.player[i].action_offset];
    first = select(is_finite(time) && !(first < time), time, first);
  }
  return first;
}

template <class T>
LUDYN_FN MaskOf<T> is_written_state_valid(const KernelParams& params, const Columns<T>& state) {
  MaskOf<T> valid = !is_finite(find_failure_time(params, state));
  for (int k = 0; k < params.written.state_count * params.total_action_count; ++k)
    valid = valid && state[params.state.written + k] <= T(infinity());
  return valid;
}

template <class T, class Pointer>
LUDYN_OUT_OF_LINE void measure_written_rule(const KernelParams& params,
                                            const OutputColumns& columns, const Columns<T>& table,
                                            const Columns<T>& state,
                                            const Snapshot<T, Pointer>& snapshot) {
  const WrittenParams& written = params.written;
  const auto write_rows = [&](int column, int first_row, int row_count) {
    for (int j = 0; column != kAbsent && j < row_count; ++j) {
      for_each_action_index(params, [&](const PlayerParams&, int game_index, int action_index) {
        table[column + j * params.total_action_count + game_index] =
            get_written_row(params, state, first_row + j)[action_index];
      });
    }
  };
  write_rows(columns.rule_state, 0, written.state_count);
  write_rows(columns.branches, written.branch_row(), written.branch_count);
  if (columns.failed_at != kAbsent) table[columns.failed_at] = find_failure_time(params, state);
  for (int i = 0; i < params.player_count; ++i) {
    const PlayerParams& player = params.player[i];
    for (int j = 0; columns.observed != kAbsent && j < written.observation_count; ++j) {
      table[columns.observed + j * params.player_count + i] =
          get_written_row(params, state, written.observation_row() + j)[player.action_offset] /
          T(columns.elapsed);
    }
    if (columns.scores == kAbsent) continue;
    const T k = snapshot.get_parameter(i, kQMinusOne);
    const T max_score = compute_score(
        find_max(player.action_count, snapshot.strategies() + player.action_offset), k);
    for (int a = 0; a < player.action_count; ++a) {
      table[columns.scores + player.action_offset + a] =
          compute_score(max(snapshot.strategies()[player.action_index(a)], T(0)), k) - max_score;
    }
  }
}

/// The log of Shahshahani volume per volume of the rule's one assigned state. The image of a region
/// on the boundary has no volume.
template <class T, class Pointer>
LUDYN_OUT_OF_LINE T compute_written_log_density(const KernelParams& params, const Columns<T>& state,
                                                const Snapshot<T, Pointer>& snapshot) {
  const WrittenParams& written = params.written;
  const Columns<T> scores = get_written_row(params, state, written.volume_state);
  T sum(0);
  for (int i = 0; i < params.player_count; ++i) {
    const PlayerParams& player = params.player[i];
    const Pointer x = snapshot.strategies() + player.action_offset;
    if (written.is_volume_state_strategy) {
      for (int a = 0; a < player.action_count; ++a) sum = fma(T(-0.5), log(x[a]), sum);
      continue;
    }
    const T k = written.volume_choice == kRegularizerChoice
                    ? snapshot.get_parameter(i, kQMinusOne)
                    : T(written.volume_choice == kEuclidean ? 1 : 0);
    sum = sum + DualPoint<T, Columns<T>, Pointer>(player.action_count, k,
                                                  scores + player.action_offset, x)
                    .compute_log_density();
  }
  return select(sum < T(infinity()), sum, T(-infinity()));
}

}  // namespace ludyn::math
