#pragma once

#include "runtime/driver.hpp"

namespace ludyn::engine {

/// Merges a batch's results. Rows are appended in order and in complete groups, so the results do
/// not depend on the devices or ranks that computed them.
class ResultAccumulator {
 public:
  ResultAccumulator(const BatchSpec& batch, int thread_count, const Storage& storage);

  std::int64_t completed_row_count() const { return completed_row_count_; }
  std::span<ColumnStatistics> statistics() { return statistics_; }

  /// Adds the statistics of the next rows, if they were collected separately.
  void merge_statistics(std::span<const ColumnStatistics> subsequent);
  /// Appends the next rows, which statistics() must already include. Only fetched fields are read.
  void append_rows(std::span<const FieldView> fields, Range rows);
  void serialize(BinarySerializer& serializer);
  BatchResult take_results();

 private:
  void accumulate_cases(std::span<const FieldView> fields, Range rows);
  void store_rows(std::span<const FieldView> fields, std::int64_t count);

  const BatchSpec& batch_;
  int thread_count_;
  std::int64_t completed_row_count_ = 0;
  std::vector<ColumnStatistics> statistics_;
  Arrays arrays_;
};

}  // namespace ludyn::engine
