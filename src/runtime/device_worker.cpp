#include "runtime/device_worker.hpp"

namespace ludyn::engine {

void DeviceWorker::start(std::shared_ptr<const WorkItem> item, math::Index to) {
  result_ = std::async(std::launch::async,
                       [this, item = std::move(item), to] { return advance(*item, to); });
}

std::optional<WorkItem> DeviceWorker::wait_for_result(std::chrono::microseconds timeout) {
  if (!is_busy() || result_.wait_for(timeout) != std::future_status::ready) return std::nullopt;
  return result_.get();
}

WorkItem DeviceWorker::advance(const WorkItem& item, math::Index to) {
  const std::int64_t count = item.rows.count;
  if (!chunk_runner_) max_capacity_ = batch_.select_capacity(backend_);
  const std::int64_t capacity =
      std::min(max_capacity_, count > math::kGroupSize ? round_up(count, math::kGroupSize) : count);
  if (!chunk_runner_ || chunk_runner_->capacity() < capacity)
    chunk_runner_.emplace(backend_, batch_, capacity);
  const Table& table = chunk_runner_->table();
  const std::int64_t width = batch_.config.params().state.width;
  WorkItem result{item.rows, to};
  std::vector<ColumnStatistics> statistics = make_empty_statistics(batch_.output_layout);
  if (!result.is_finished()) result.states.resize(width * count);

  for (std::int64_t offset = 0; offset < count; offset += chunk_runner_->capacity()) {
    const Range chunk = item.rows.subrange(offset, chunk_runner_->capacity());
    const BlockInterval interval{item.block, to, item.block > 0 ? &item.states[offset] : nullptr,
                                 result.is_finished() ? nullptr : &result.states[offset], count};
    // Zero the unmeasured columns, because checkpoints include them.
    if (interval.is_partial())
      std::fill(table.column(0), table.column(batch_.output_layout.width()), 0.0);
    item.copy_to(table, 0, offset, chunk.count, batch_);
    chunk_runner_->run(chunk, statistics, progress_, interval);
    result.copy_from(table, offset, chunk.count, batch_);
  }
  if (result.is_finished() && batch_.has_complete_groups(result.rows))
    result.statistics = std::move(statistics);
  return result;
}

}  // namespace ludyn::engine
