#include <thrust/iterator/counting_iterator.h>

#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_select.cuh>

#include "reduction_kernels.hpp"

namespace ludyn::cuda {
namespace {

constexpr int kPerThread = math::kGroupSize / kBlockThreads;
constexpr int kKeyBits = math::kBinBits + 4;

/// One group of a column's values, distributed over a thread block.
class Group {
  using Reduce = cub::BlockReduce<double, kBlockThreads>;

 public:
  struct Shared {
    Reduce::TempStorage reduce;
    double result;
  };

  __device__ Group(const double* values, math::Index count, Shared& shared) : shared_(shared) {
    for (int k = 0; k < kPerThread; ++k) {
      const int index = k * kBlockThreads + threadIdx.x;
      values_[k] = index < count ? values[index] : math::not_a_number();
    }
  }

  template <class Function>
  __device__ double sum(const Function& f) const {
    return reduce(f, ::cuda::std::plus<>{});
  }
  template <class Function>
  __device__ double max(const Function& f) const {
    return reduce(f, ::cuda::maximum<>{});
  }

 private:
  template <class Function, class Combine>
  __device__ double reduce(const Function& f, Combine combine) const {
    double mapped[kPerThread];
    for (int k = 0; k < kPerThread; ++k) mapped[k] = f(values_[k]);
    const double total = Reduce(shared_.reduce).Reduce(mapped, combine);
    if (threadIdx.x == 0) shared_.result = total;
    __syncthreads();
    const double result = shared_.result;
    __syncthreads();
    return result;
  }

  double values_[kPerThread];
  Shared& shared_;
};

/// A block per column and group.
__global__ void __launch_bounds__(kBlockThreads)
    summarize_group(Chunk chunk, const ReducedColumn* columns, int group_count,
                    math::Summary* summaries) {
  __shared__ Group::Shared shared;
  const ReducedColumn column = columns[blockIdx.x / group_count];
  const math::Index first = math::Index{blockIdx.x % group_count} * math::kGroupSize;
  const Group group(chunk.table + column.index * chunk.stride + first, chunk.count - first, shared);
  const math::Summary summary = math::summarize<double>(group, column.kind);
  if (threadIdx.x == 0) summaries[blockIdx.x] = summary;
}

/// A thread per row; blockIdx.y is the column.
__global__ void __launch_bounds__(kBlockThreads)
    compute_keys(Chunk chunk, const ReducedColumn* columns, math::Bits32* keys) {
  const math::Index row = Chunk::thread();
  if (row >= chunk.count) return;
  const ReducedColumn column = columns[blockIdx.y];
  const double value = chunk.table[column.index * chunk.stride + row];
  keys[blockIdx.y * chunk.count + row] =
      math::is_finite(value) ? blockIdx.y << math::kBinBits | find_bin(value, column.kind)
                             : kNonFiniteKey;
}

struct IsUnfinished {
  const double* finished;
  __device__ bool operator()(int row) const { return finished[row] == 0; }
};

}  // namespace

cudaError_t summarize_groups(const Chunk& chunk, const ReducedColumn* columns, int column_count,
                             int group_count, math::Summary* summaries) {
  summarize_group<<<column_count * group_count, kBlockThreads>>>(chunk, columns, group_count,
                                                                 summaries);
  return cudaGetLastError();
}

cudaError_t count_bins(void* workspace, size_t& workspace_bytes, const Chunk& chunk,
                       const ReducedColumn* columns, int column_count,
                       const HistogramBuffers& buffers) {
  const auto item_count = static_cast<int>(chunk.count * column_count);
  if (workspace != nullptr) {
    const dim3 grid((chunk.count + kBlockThreads - 1) / kBlockThreads, column_count);
    compute_keys<<<grid, kBlockThreads>>>(chunk, columns, buffers.keys);
    if (const cudaError_t status = cudaGetLastError()) return status;
  }
  size_t sort_bytes = workspace_bytes;
  if (const cudaError_t status = cub::DeviceRadixSort::SortKeys(
          workspace, sort_bytes, buffers.keys, buffers.sorted_keys, item_count, 0, kKeyBits))
    return status;
  const cudaError_t status = cub::DeviceRunLengthEncode::Encode(
      workspace, workspace_bytes, buffers.sorted_keys, buffers.keys, buffers.counts,
      buffers.key_count, item_count);
  workspace_bytes = ::cuda::std::max(workspace_bytes, sort_bytes);
  return status;
}

cudaError_t select_unfinished_rows(void* workspace, size_t& workspace_bytes, const Chunk& chunk,
                                   int finished_column, int* rows, int* row_count) {
  return cub::DeviceSelect::If(workspace, workspace_bytes, thrust::counting_iterator<int>(0), rows,
                               row_count, chunk.count,
                               IsUnfinished{chunk.states + finished_column * chunk.stride});
}

}  // namespace ludyn::cuda
