// The threads that share one trajectory, and their collective operations.
#pragma once

#include "group_layout.hpp"
#include "ludyn/math/core/dual.hpp"

namespace ludyn::cuda {

/// LaneCount lanes, LaneStride apart, in each of WarpCount consecutive warps. Those warps advance a
/// tile of kTileRows trajectories. If there are several, the whole block must follow one path.
template <int LaneCount, int LaneStride, int WarpCount>
struct WarpGroup {
  static constexpr int kSize = LaneCount * WarpCount;
  static constexpr int kWarpCount = WarpCount;
  static constexpr int kTileRows = kWarpLanes / LaneCount;

  LUDYN_FN static int lane() { return threadIdx.x % kWarpLanes; }
  LUDYN_FN static int warp_rank() { return threadIdx.x / kWarpLanes % WarpCount; }
  LUDYN_FN static int thread_rank() {
    return warp_rank() * LaneCount + threadIdx.x / LaneStride % LaneCount;
  }
  /// The tile's index in the thread block, and the trajectory's index in the tile.
  LUDYN_FN static int tile_index() { return threadIdx.x / (kWarpLanes * WarpCount); }
  LUDYN_FN static int row_index() {
    return LaneStride == 1 ? lane() / LaneCount : lane() % LaneStride;
  }

  LUDYN_FN static void synchronize() { WarpCount > 1 ? __syncthreads() : __syncwarp(); }

  template <class T>
  LUDYN_FN static T sum(T value) {
    return reduce(value, [](T a, T b) { return a + b; });
  }
  template <class T>
  LUDYN_FN static T max(T value) {
    return reduce(value, [](T a, T b) { return ::max(a, b); });
  }
  /// The maximum only shifts a player's scores, and tangents exclude that direction.
  template <class T>
  LUDYN_FN static math::Dual<T> max(const math::Dual<T>& x) {
    return math::Dual<T>(max(x.value));
  }

  /// Returns the sum over the lower ranks, and replaces `value` by the sum over all. Terms are
  /// added in rank order, so a thread's result plus its `value` is exactly the next thread's
  /// result.
  template <class T>
  LUDYN_FN static T scan(T& value) {
    const T* published = WarpCount > 1 ? publish_value(value) : nullptr;
    const int first_lane = lane() - thread_rank() % LaneCount * LaneStride;
    T preceding(0);
    T total(0);
    for (int rank = 0; rank < kSize; ++rank) {
      const int thread = rank / LaneCount * kWarpLanes + first_lane + rank % LaneCount * LaneStride;
      preceding = rank == thread_rank() ? total : preceding;
      total += WarpCount > 1 ? published[thread] : __shfl_sync(~0U, value, thread);
    }
    value = total;
    return preceding;
  }

 private:
  /// Returns the values of all the threads of this tile.
  template <class T>
  LUDYN_FN static const T* publish_value(T value) {
    __shared__ T values[kMaxGroupBlockThreads];
    __syncthreads();  // wait for the previous readers
    values[threadIdx.x] = value;
    __syncthreads();
    return values + tile_index() * kWarpLanes * WarpCount;
  }

  // Every thread combines the same values in the same order, so all get identical results.
  template <class T, class Combine>
  LUDYN_FN static T reduce(T value, const Combine& combine) {
    for (int lanes = LaneStride; lanes < LaneStride * LaneCount; lanes *= 2)
      value = combine(value, __shfl_xor_sync(~0U, value, lanes));
    if constexpr (WarpCount > 1) {
      const T* values = publish_value(value) + lane();
      value = values[0];
      for (int warp = 1; warp < WarpCount; ++warp)
        value = combine(value, values[warp * kWarpLanes]);
    }
    return value;
  }
};

}  // namespace ludyn::cuda
