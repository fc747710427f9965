// Validates a timed batch in three steps. Each timed run must have the statistics of one run that
// kept its rows. The last of those rows must equal a replay of their trajectories alone. That
// replay must agree with the reference.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "bench/workloads.hpp"

namespace ludyn::benchmark {

/// The maximum difference from the reference that rounding and tolerance allow over one segment.
double compute_error_limit(const engine::RunSpec& spec);

/// A batch whose results have been checked. Each failed check throws RunError.
class CheckedBatch {
 public:
  /// The largest batch whose rows are cheap to keep in memory.
  static std::int64_t get_max_trajectory_count(const PreparedWorkload& workload);

  /// `threads` applies to the reference back end.
  CheckedBatch(engine::Backend& backend, const PreparedWorkload& workload,
               std::int64_t trajectories, int threads, const Monitor& monitor);

  engine::Range get_range() const { return range_; }
  /// The maximum difference from the reference.
  double get_error() const { return error_; }

  /// Checks that another run of the batch has the same statistics.
  void check_statistics(const engine::BatchResult& batch_result) const;

 private:
  engine::Range range_;
  double error_ = 0;
  std::map<std::string, std::vector<ColumnStatistics>> columns_;
};

}  // namespace ludyn::benchmark
