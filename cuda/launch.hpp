// Kernel arguments. NVRTC also compiles this header.
#pragma once

#include "ludyn/math/core/storage.hpp"
#include "ludyn/math/kernel/params.hpp"

namespace ludyn::cuda {

inline constexpr int kWarpLanes = 32;
inline constexpr int kBlockThreads = 128;

/// A chunk in device memory. States and results are column-major with `stride` rows, so accesses
/// are coalesced. So is each warp's scratch, whose constant stride makes offsets immediate
/// operands.
struct Chunk {
  math::Index count;
  math::Index stride;
  double* states;
  double* table;
  double* scratch;
  math::Index scratch_size;  ///< per thread, in doubles
  /// If not null, the `count` rows to process. For thread groups, ~row is padding that repeats a
  /// row.
  const int* active_rows = nullptr;
  math::RowStride batch_rows{};  ///< the chunk's rows in the batch

#ifdef __CUDACC__
  __device__ __forceinline__ math::Index row(math::Index k) const {
    return active_rows != nullptr ? active_rows[k] : k;
  }

  __device__ __forceinline__ static math::Index threads() {
    return math::Index{gridDim.x} * blockDim.x;
  }
  __device__ __forceinline__ static math::Index thread() {
    return math::Index{blockIdx.x} * blockDim.x + threadIdx.x;
  }

  /// The scratch of this warp's lane `lane`, after `reserved_bytes` per thread.
  template <class T>
  __device__ __forceinline__ math::Columns<T> get_scratch(math::Index reserved_bytes = 0,
                                                          int lane = threadIdx.x %
                                                                     kWarpLanes) const {
    char* warp =
        reinterpret_cast<char*>(scratch + thread() / kWarpLanes * kWarpLanes * scratch_size);
    return {reinterpret_cast<T*>(warp + reserved_bytes * kWarpLanes) + lane, kWarpLanes};
  }
  template <class T>
  __device__ __forceinline__ auto arena(math::Index reserved_bytes = 0) const {
    return math::Arena<T, math::Columns<T>>(get_scratch<T>(reserved_bytes));
  }

  /// Calls body(row, state, scratch) for this thread's trajectories, in a grid-stride loop.
  template <class Real, class Body>
  __device__ __forceinline__ void for_each_trajectory(const Body& body) const {
    for (math::Index k = thread(); k < count; k += threads())
      body(row(k), math::Columns<double>{states + row(k), stride}, arena<Real>());
  }
#endif
};

/// The compile-time sizes of a thread-group kernel. Words have 16 bytes.
struct GroupResources {
  int block_threads = kBlockThreads;
  int scratch_size = 0;          ///< per thread, in values
  int buffer_words = 0;          ///< of shared memory per tile
  int table_words = 0;           ///< of one game's arranged tables and baselines
  bool stages_table = false;     ///< whether they are copied to shared memory
  bool has_case_tables = false;  ///< whether each case has its own
};

/// `count` columns of a state, or vectors with a column per action, that each thread copies.
struct ColumnRange {
  int global, local;  ///< the first column in the state, and in the thread's copy
  int count;
  bool is_per_action;
};

struct GroupArguments {
  math::StateLayout layout;  ///< of the chunk's states
  ColumnRange ranges[6] = {};
  int range_count = 0;
  const void* tables = nullptr;
  const int* row_cases = nullptr;  ///< the index of each row's tables, if each case has its own
};

}  // namespace ludyn::cuda
