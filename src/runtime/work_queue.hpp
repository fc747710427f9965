#pragma once

#include <chrono>
#include <deque>

#include "runtime/result_accumulator.hpp"
#include "runtime/work_item.hpp"

namespace ludyn::engine {

/// A work item and the block to advance it to.
struct WorkAssignment {
  std::shared_ptr<WorkItem> item;  ///< read-only
  math::Index to = BlockInterval::kEnd;
};

/// Work items for the rows after `completed_row_count()`. Each holds the last state that a worker
/// returned, so the queue can be serialized while workers run.
class WorkQueue {
 public:
  /// With `pause_interval`, an assignment lasts about one second, and at most that many seconds.
  WorkQueue(const BatchSpec& batch, ResultAccumulator& accumulator, const Backend& backend,
            int worker_count, std::optional<double> pause_interval);

  bool is_complete() const { return accumulator_.completed_row_count() == batch_.range.count; }
  /// Returns trajectories times macro steps, the unit of Progress.
  double count_completed_work() const;

  /// Returns nullopt if no item is currently available.
  std::optional<WorkAssignment> acquire_item();
  /// Stores an item that a worker returned. Returns the work done since it was acquired.
  double update_item(WorkItem item);
  /// Moves the leading finished items to the accumulator. Returns whether it moved any.
  bool commit_finished_items();

  /// Includes the accumulator. Items that are read are split to suit the current workers.
  void serialize(BinarySerializer& serializer);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::shared_ptr<WorkItem> item;
    std::optional<Clock::time_point> acquired_at{};
    std::optional<double> blocks_per_second{};
  };

  std::int64_t get_end_row() const;
  std::int64_t select_item_size(std::int64_t position) const;
  math::Index select_end_block(const Entry& entry) const;
  double count_item_work(const WorkItem& item) const;
  bool commit_partial_groups();

  const BatchSpec& batch_;
  ResultAccumulator& accumulator_;
  std::int64_t worker_count_;
  std::optional<double> pause_interval_;
  std::int64_t row_alignment_;
  std::int64_t min_rows_ = 0, max_rows_ = 0;
  double seconds_per_row_ = 0;
  std::deque<Entry> entries_;
};

}  // namespace ludyn::engine
