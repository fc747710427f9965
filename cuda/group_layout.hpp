// How a thread group partitions a game. The host and the kernel share this header.
//
// Thread m owns rows [m R, (m + 1) R) of each player's table, and the last thread also the pivot.
#pragma once

#include "launch.hpp"
#include "ludyn/math/game/shape.hpp"

namespace ludyn::cuda {

inline constexpr int kMaxGroupBlockThreads = 512;
/// The size of the widest load, to which tables and buffers are aligned.
inline constexpr int kWordBytes = 16;

LUDYN_FN constexpr math::Index pad_to_multiple(math::Index count, int multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// The length of a thread's slice of the normal numbers, which are drawn four at a time. Under
/// bandit feedback every thread draws one for each player.
LUDYN_FN constexpr int compute_slice_length(int action_count, int player_count, int group_size) {
  const int length = (action_count + group_size - 1) / group_size;
  return static_cast<int>(pad_to_multiple(length > player_count ? length : player_count, 4));
}

/// The layout for scalar multiply-adds, with any number of players.
struct ScalarLayout {
  const int* actions;
  int player_count;
  int group_size;
  int vector_width;  ///< values per word

  /// R, the number of player i's rows per thread.
  LUDYN_FN constexpr int local_row_count(int i) const {
    return (actions[i] - 1 + group_size - 1) / group_size;
  }

  /// The number of a thread's rows per load instruction.
  LUDYN_FN constexpr int load_width(int i) const {
    return local_row_count(i) > 2 ? vector_width : local_row_count(i) > 1 ? 2 : 1;
  }

  /// A table is [column][load][thread][row in the load], so a warp reads consecutive words.
  LUDYN_FN constexpr int column_length(int i) const {
    return static_cast<int>(pad_to_multiple(local_row_count(i), load_width(i))) * group_size;
  }

  /// The offset of player i's table, in values. i = player_count gives the total length.
  LUDYN_FN constexpr math::Index table_offset(int i) const {
    math::Index offset = 0;
    for (int j = 0; j < i; ++j) {
      const math::Index column_count =
          math::Index{math::count_joint_actions(actions, player_count, j, true)} *
          math::count_joint_actions(actions, player_count, j, false);
      offset += pad_to_multiple(column_count * column_length(j), vector_width);
    }
    return offset;
  }

  /// The offset of player i's probabilities in a group's shared-memory vector.
  LUDYN_FN constexpr int shared_offset(int i) const {
    int offset = 0;
    for (int j = 0; j < i; ++j)
      offset += static_cast<int>(pad_to_multiple(actions[j], vector_width));
    return offset;
  }

  /// An odd multiple of `vector_width`, which avoids bank conflicts between a warp's groups.
  LUDYN_FN constexpr int shared_stride() const {
    return shared_offset(player_count) | vector_width;
  }
};

/// On tensor cores, a group is 4 lanes of each of its warps, and each of those lanes holds 4 rows
/// of a 16 x 16 tile of payoffs.
inline constexpr int kQuadLanes = 4;
inline constexpr int kTileSide = 16;

/// R for tensor cores. It leaves the last thread's last row free, for the pivot's probability.
LUDYN_FN constexpr int count_tensor_rows(int action_count, int warp_count) {
  return static_cast<int>(pad_to_multiple(action_count, kTileSide * warp_count)) /
         (kQuadLanes * warp_count);
}

}  // namespace ludyn::cuda
