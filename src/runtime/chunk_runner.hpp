#pragma once

#include <optional>

#include "plan/backend.hpp"

namespace ludyn::engine {

/// A batch's kernel configuration, output layout and row range.
struct BatchSpec {
  const KernelConfig& config;
  const OutputLayout& output_layout;
  Range range;
  Summarizer summarize;               ///< for per-case statistics and partial groups
  std::optional<std::int64_t> chunk;  ///< the row limit from --chunk

  /// Returns the rows per chunk: a multiple of math::kGroupSize, or the whole batch.
  std::int64_t select_capacity(const Backend& backend) const;
  /// Returns the number of complete step blocks in a trajectory.
  math::Index count_blocks() const;
  /// Whether `rows` consists of complete reduction groups. The batch's last group may be short.
  bool has_complete_groups(Range rows) const;
  std::int64_t get_row_offset(Range rows) const {
    return (rows.first - range.first) / range.stride;
  }
};

/// Runs successive chunks on one back end, reusing one host table.
class ChunkRunner {
 public:
  ChunkRunner(Backend& backend, const BatchSpec& batch, std::int64_t capacity);

  std::int64_t capacity() const { return capacity_; }
  Table& table() { return table_; }

  void run(Range chunk, std::span<ColumnStatistics> statistics, Progress& progress,
           const BlockInterval& interval);
  /// See Runner::run_deferred.
  Runner::Fetch run_deferred(Range chunk, std::span<ColumnStatistics> statistics,
                             Progress& progress);

 private:
  const BatchSpec& batch_;
  std::int64_t capacity_;
  Table table_;
  std::unique_ptr<Runner> runner_;
};

/// An odd multiple of kMaxLaneCount maps a row's columns to different cache sets.
inline std::int64_t compute_table_stride(std::int64_t rows) {
  return round_up(rows, kMaxLaneCount) | kMaxLaneCount;
}

std::vector<FieldView> make_field_views(const Table& table, const OutputLayout& output_layout);

/// Returns empty statistics for each column.
std::vector<ColumnStatistics> make_empty_statistics(const OutputLayout& output_layout);

}  // namespace ludyn::engine
