// Converts a payoff tensor to the tables that the payoff field reads.
#pragma once

#include "ludyn/math/kernel/params.hpp"

namespace ludyn::math {

inline constexpr int kMaxPlayers = 64;

/// Writes every player's table, and its baseline if needed. A table is [non-pivot
/// action][opponents' actions], in pivot-last order with the first opponent fastest.
template <class T, class Payoffs, class Vector>
LUDYN_FN void write_tables(const KernelParams& params, const Payoffs& payoffs,
                           const Vector& tables) {
  Index strides[kMaxPlayers];
  Index profile_count = 1;
  for (int i = params.player_count - 1; i >= 0; profile_count *= params.player[i--].action_count)
    strides[i] = profile_count;
  const auto offset = [&](int j, int index) {
    return params.player[j].swap_pivot(index) * strides[j];
  };

  for (int i = 0; i < params.player_count; ++i) {
    const PlayerParams& player = params.player[i];
    const Index column_count = Index{player.inner_size} * player.outer_size;
    const T unit(1 / player.scale);
    int indices[kMaxPlayers];
    Index profile = i * profile_count;
    for (int j = 0; j < params.player_count; ++j) profile += j == i ? 0 : offset(j, indices[j] = 0);

    for (Index column = 0; column < column_count; ++column) {
      const T pivot = payoffs[profile + player.pivot * strides[i]];
      for (int row = 0; row < player.action_count - 1; ++row) {
        tables[player.table_offset + row * column_count + column] =
            (payoffs[profile + offset(i, row)] - pivot) * unit;
      }
      if (params.has_flag(kHasBaselines)) tables[player.baseline_offset + column] = pivot * unit;
      for (int j = 0; j < params.player_count; ++j) {
        if (j == i) continue;
        profile -= offset(j, indices[j]);
        indices[j] = indices[j] + 1 < params.player[j].action_count ? indices[j] + 1 : 0;
        profile += offset(j, indices[j]);
        if (indices[j] > 0) break;
      }
    }
  }
}

}  // namespace ludyn::math
