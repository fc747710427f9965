#pragma once

#include <cstdint>
#include <span>

#include "plan/output_layout.hpp"
#include "reduction_kernels.hpp"
#include "runtime.hpp"
#include "statistics/column_statistics.hpp"

namespace ludyn::cuda {

/// Reduces a chunk's result table on the device, and downloads only group summaries and bin counts.
class Reducer {
 public:
  Reducer(const engine::OutputLayout& output_layout, std::int64_t capacity);

  /// An upper bound on its device memory per trajectory.
  static std::int64_t bytes_per_trajectory(const engine::OutputLayout& output_layout);

  void reduce(const Chunk& chunk, std::span<ColumnStatistics> statistics);

  /// Writes the rows whose `finished_column` is 0 to device memory, and returns their count.
  int list_unfinished_rows(const Chunk& chunk, int finished_column, int* rows);

 private:
  void add_summaries(const Chunk& chunk, std::span<ColumnStatistics> statistics);
  void add_histograms(const Chunk& chunk, int first_column, int column_count,
                      std::span<ColumnStatistics> statistics);

  /// Calls algorithm(workspace, bytes) twice: to size its workspace, and to run.
  template <class Algorithm>
  void run_with_workspace(const char* action, const Algorithm& algorithm);

  std::vector<ReducedColumn> columns_;  // those with a histogram first
  int histogram_count_ = 0;
  Buffer<ReducedColumn> device_columns_;
  Buffer<math::Summary> summaries_;
  Buffer<math::Bits32> keys_, sorted_keys_;
  Buffer<int> counts_;
  Buffer<int> output_count_{1};
  Buffer<char> workspace_;
};

}  // namespace ludyn::cuda
