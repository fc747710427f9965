// The arguments of a thread-group kernel: each thread's state layout, the arranged payoff tables,
// and the assignment of rows to tiles.
#pragma once

#include "runtime.hpp"
#include "tiling.hpp"

namespace ludyn::cuda {

class GroupInputs {
 public:
  /// `params` is `host_params` with pointers to device memory.
  GroupInputs(const math::KernelParams& host_params, const math::KernelParams& params,
              const Tiling& tiling, cudaKernel_t arrange_kernel);

  /// The scratch of one thread in doubles, which includes its local state.
  static std::int64_t count_thread_scratch(const math::KernelParams& params, const Tiling& tiling);

  /// The parameters, with the layout of a thread's local state.
  const math::KernelParams& local_params() const { return local_params_; }
  const GroupArguments& arguments() const { return arguments_; }

  /// Arranges one table for each case of a chunk whose states are set.
  void load_tables(const Chunk& chunk);
  /// Returns `chunk` with its active rows padded, so that the rows of each tile share their tables.
  Chunk pad_tiles(Chunk chunk);

 private:
  const math::KernelParams& params_;
  const Tiling& tiling_;
  cudaKernel_t arrange_kernel_;
  math::KernelParams local_params_;
  GroupArguments arguments_;
  std::vector<int> row_cases_;
  Buffer<char> tables_;
  Buffer<int> device_row_cases_, case_rows_, padded_rows_;
};

}  // namespace ludyn::cuda
