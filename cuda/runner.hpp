#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "group_inputs.hpp"
#include "launch_length.hpp"
#include "plan/cuda_module.hpp"
#include "reducer.hpp"
#include "tiling.hpp"

namespace ludyn::cuda {

/// Each host thread has its own current device.
inline void select_gpu(const Gpu& gpu) { check(cudaSetDevice(gpu.index), "select the GPU"); }

/// The entry points of a run's compiled module.
struct KernelHandles {
  cudaKernel_t advance = nullptr;  ///< may be null if all measurements are at time 0
  cudaKernel_t arrange = nullptr;  ///< for thread groups
};

/// Runs chunks on `gpu`, which must be the current device during construction. Launches are short
/// enough for a display driver's watchdog.
class Runner : public engine::Runner {
 public:
  Runner(const Gpu& gpu, const KernelHandles& kernels, const engine::KernelConfig& config,
         const engine::OutputLayout& output_layout, std::int64_t capacity);

  /// An upper bound on its device memory per trajectory of `capacity`.
  static std::int64_t bytes_per_trajectory(const engine::KernelConfig& config, const Tiling& tiling,
                                           const engine::OutputLayout& output_layout);

  void run(engine::Range chunk, engine::Table& table, std::span<ColumnStatistics> statistics,
           engine::Progress& progress, const engine::BlockInterval& interval) override;
  Fetch run_deferred(engine::Range chunk, engine::Table& table,
                     std::span<ColumnStatistics> statistics, engine::Progress& progress) override;

  // Callbacks of engine::advance_through_samples.
  void advance(math::StepSpan span);
  void measure(const math::OutputColumns& columns);
  void fork();
  void rejoin();

 private:
  template <class T>
  const T* upload(const std::vector<T>& values);
  void advance_chunk(engine::Range chunk, engine::Table& table, engine::Progress& progress,
                     const engine::BlockInterval& interval);
  Fetch reduce_results(std::span<ColumnStatistics> statistics);
  void initialize_chunk(engine::Range chunk, engine::Table& table);
  void copy_states(void* host, std::int64_t stride, cudaMemcpyKind direction) const;
  /// Copies `width` columns of the result table, starting at `offset`, to or from `host`.
  void copy_columns(engine::Table& host, int offset, int width, cudaMemcpyKind direction) const;
  /// The grid sizes for initializing or measuring the chunk, and for advancing it. The kernels use
  /// grid-stride loops.
  int count_scratch_blocks() const;
  int count_advance_blocks(std::int64_t threads) const;
  std::int64_t count_scratch_values() const;
  /// Advances `chunk` by `slice`, and updates `launch_length_` with the elapsed time.
  void launch(const Chunk& chunk, const math::StepSpan& slice);
  void launch_groups(const Chunk& chunk, math::StepSpan span);
  void launch_advance(const math::KernelParams& params, Chunk chunk,
                      const math::StepSpan& span) const;

  const Gpu& gpu_;
  cudaKernel_t kernel_;
  const engine::KernelConfig& config_;
  const engine::OutputLayout& output_layout_;
  Tiling tiling_;
  std::int64_t thread_scratch_size_;  // of the advancing kernel, in doubles
  int resident_blocks_;
  std::vector<Buffer<char>> uploaded_tables_;
  math::KernelParams params_;
  const void* device_coefficients_ = nullptr;  // in working precision, for Tiling::Kind::memory
  std::optional<GroupInputs> group_inputs_;
  Chunk chunk_;
  Buffer<double> states_, forked_states_, table_, scratch_;
  Buffer<double> previous_table_;  // of the chunk that is being fetched
  Stream fetch_stream_;
  Buffer<int> active_rows_;
  Reducer reducer_;
  engine::Progress* progress_ = nullptr;
  LaunchLength launch_length_;
};

}  // namespace ludyn::cuda
