// Device-wide reductions over a chunk. nvcc compiles this header, so it includes no host header.
#pragma once

#include <cuda_runtime_api.h>

#include "launch.hpp"
#include "ludyn/math/kernel/summary.hpp"

namespace ludyn::cuda {

struct ReducedColumn {
  int index;  ///< in the result table
  math::ReductionKind kind;
};

/// Histograms are built by sorting: atomics would serialize when all trajectories share a bin.
/// A key is a column's index within its batch of columns, followed by a bin.
inline constexpr int kMaxBatchColumns = 15;
inline constexpr math::Bits32 kNonFiniteKey = kMaxBatchColumns << math::kBinBits;

/// Device buffers with an item per row and column of a batch, except `key_count`.
struct HistogramBuffers {
  math::Bits32* keys;  ///< receives the distinct keys, in ascending order
  math::Bits32* sorted_keys;
  int* counts;     ///< receives the frequency of each distinct key
  int* key_count;  ///< receives the number of distinct keys
};

/// Writes summaries[column * group_count + group].
cudaError_t summarize_groups(const Chunk& chunk, const ReducedColumn* columns, int column_count,
                             int group_count, math::Summary* summaries);

// The next two follow CUB's convention: with a null `workspace`, they only set `workspace_bytes`.

cudaError_t count_bins(void* workspace, size_t& workspace_bytes, const Chunk& chunk,
                       const ReducedColumn* columns, int column_count,
                       const HistogramBuffers& buffers);

/// Lists the rows whose state has 0 in `finished_column`.
cudaError_t select_unfinished_rows(void* workspace, size_t& workspace_bytes, const Chunk& chunk,
                                   int finished_column, int* rows, int* row_count);

}  // namespace ludyn::cuda
