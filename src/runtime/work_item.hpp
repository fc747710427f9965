#pragma once

#include "runtime/chunk_runner.hpp"
#include "support/binary_serializer.hpp"

namespace ludyn::engine {

/// Consecutive rows of a batch at the same step block: the unit of scheduling, and of unfinished
/// work in a checkpoint. All values are column-major.
struct WorkItem {
  Range rows;
  math::Index block = 0;  ///< 0 before the start, BlockInterval::kEnd when finished

  /// An item in progress stores every field, and a finished one the fetched fields. If its rows are
  /// not complete groups, it stores the reduced fields too, instead of `statistics`.
  std::vector<std::vector<double>> fields{};
  std::vector<double> states{};
  std::vector<ColumnStatistics> statistics{};

  bool is_finished() const { return block == BlockInterval::kEnd; }
  bool stores_field(const Field& field, const BatchSpec& batch) const;
  /// Whether the sizes of all members are consistent with `batch`.
  bool is_valid(const BatchSpec& batch) const;

  std::vector<FieldView> make_views() const;
  /// Copies the rows [k, k + count) to `table` at row `first`, or from `table` at row 0.
  void copy_to(const Table& table, std::int64_t first, std::int64_t k, std::int64_t count,
               const BatchSpec& batch) const;
  void copy_from(const Table& table, std::int64_t k, std::int64_t count, const BatchSpec& batch);
  /// Returns at most `max_count` rows of an unfinished item, starting at the k-th.
  WorkItem slice(std::int64_t k, std::int64_t max_count) const;

  void serialize(BinarySerializer& serializer) {
    serializer(rows, block, fields, states, statistics);
  }
};

}  // namespace ludyn::engine
