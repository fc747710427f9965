#include "runtime/work_queue.hpp"

namespace ludyn::engine {
namespace {

constexpr double kMinAssignmentSeconds = 0.1;  // amortizes the dispatch overhead
constexpr double kPausedBytesPerSecond = 2e7;  // amortizes copying states at 1 GB/s
constexpr double kMaxItemBytes = 64e6;
constexpr double kMaxTotalBytes = 1e9;  // for one item per worker

std::int64_t divide_rounding_up(std::int64_t count, std::int64_t divisor) {
  return (count + divisor - 1) / divisor;
}

double count_paused_row_bytes(const BatchSpec& batch) {
  return static_cast<double>(batch.config.params().state.width + batch.output_layout.width()) *
         sizeof(double);
}

}  // namespace

WorkQueue::WorkQueue(const BatchSpec& batch, ResultAccumulator& accumulator, const Backend& backend,
                     int worker_count, std::optional<double> pause_interval)
    : batch_(batch),
      accumulator_(accumulator),
      worker_count_(worker_count),
      // The reference back end cannot pause. Partial groups are reduced on the host, which matches
      // only the CPU's reduction.
      pause_interval_(backend.kind() == BackendChoice::reference ? std::nullopt : pause_interval),
      row_alignment_(backend.kind() == BackendChoice::cuda ? math::kGroupSize : kMaxLaneCount) {
  const std::int64_t chunk = batch.select_capacity(backend);
  seconds_per_row_ = backend.estimate_seconds(batch.config, chunk) / static_cast<double>(chunk);
  double bytes = 1;
  for (const Field& field : batch.output_layout.fields())
    bytes += field.is_fetched() ? 8.0 * field.width : field.width / 16.0;
  const double rows_by_time = std::max(static_cast<double>(chunk),
                                       batch.chunk ? 0 : kMinAssignmentSeconds / seconds_per_row_);
  if (pause_interval_ && 2 * rows_by_time * seconds_per_row_ > std::min(*pause_interval_, 1.0))
    bytes = count_paused_row_bytes(batch);
  const double rows_by_memory =
      std::max(std::min(kMaxItemBytes, kMaxTotalBytes / worker_count) / bytes,
               static_cast<double>(kMaxLaneCount * backend.host_thread_count()));
  max_rows_ = static_cast<std::int64_t>(std::min(rows_by_memory, rows_by_time));
  // Divide each worker's rows into equal chunks.
  const std::int64_t rows_per_worker = divide_rounding_up(batch.range.count, worker_count);
  min_rows_ = divide_rounding_up(rows_per_worker,
                                 divide_rounding_up(rows_per_worker, std::min(chunk, max_rows_)));
}

std::int64_t WorkQueue::get_end_row() const {
  if (entries_.empty()) return accumulator_.completed_row_count();
  const Range last = entries_.back().item->rows;
  return batch_.get_row_offset(last) + last.count;
}

// Items shrink towards the end of the batch, so that all workers finish together.
std::int64_t WorkQueue::select_item_size(std::int64_t position) const {
  const std::int64_t remaining = batch_.range.count - position;
  const std::int64_t requested =
      round_up(std::clamp(remaining / (2 * worker_count_), min_rows_, max_rows_), row_alignment_);
  const std::int64_t in_group = math::kGroupSize - position % math::kGroupSize;
  const bool is_partial_group = requested < math::kGroupSize || in_group < math::kGroupSize;
  return std::min(remaining, is_partial_group ? std::min(requested, in_group)
                                              : requested / math::kGroupSize * math::kGroupSize);
}

math::Index WorkQueue::select_end_block(const Entry& entry) const {
  if (!pause_interval_) return BlockInterval::kEnd;
  const auto rows = static_cast<double>(entry.item->rows.count);
  const auto blocks = static_cast<double>(batch_.count_blocks());
  const double seconds =
      std::min(*pause_interval_,
               std::max(1.0, rows * count_paused_row_bytes(batch_) / kPausedBytesPerSecond));
  // Before the first measurement, assume half of the back end's estimated rate.
  const double rate = entry.blocks_per_second.value_or(0.5 * blocks / (rows * seconds_per_row_));
  const double to = static_cast<double>(entry.item->block) + std::max(1.0, rate * seconds);
  return to < blocks ? static_cast<math::Index>(to) : BlockInterval::kEnd;
}

double WorkQueue::count_item_work(const WorkItem& item) const {
  const double step_count =
      batch_.config.count_macro_steps(batch_.output_layout.sample_points().back().time);
  return static_cast<double>(item.rows.count) *
         std::min(step_count,
                  static_cast<double>(item.block) * batch_.config.params().macro_steps_per_block);
}

double WorkQueue::count_completed_work() const {
  const Range completed = batch_.range.subrange(0, accumulator_.completed_row_count());
  double work = count_item_work({completed, BlockInterval::kEnd});
  for (const Entry& entry : entries_) work += count_item_work(*entry.item);
  return work;
}

std::optional<WorkAssignment> WorkQueue::acquire_item() {
  auto available = std::ranges::find_if(entries_, [](const Entry& entry) {
    return !entry.acquired_at && !entry.item->is_finished();
  });
  if (available == entries_.end()) {
    // Bound the queue, because a slow worker blocks the commit of all later items.
    const std::int64_t max_entry_count = 4 * worker_count_ + math::kGroupSize / kMaxLaneCount;
    if (get_end_row() == batch_.range.count || std::ssize(entries_) >= max_entry_count)
      return std::nullopt;
    const Range rows = batch_.range.subrange(get_end_row(), select_item_size(get_end_row()));
    available = entries_.insert(available, {std::make_shared<WorkItem>(WorkItem{rows})});
  }
  available->acquired_at = Clock::now();
  return WorkAssignment{available->item, select_end_block(*available)};
}

double WorkQueue::update_item(WorkItem item) {
  Entry& entry = *std::ranges::find(
      entries_, item.rows.first, [](const Entry& candidate) { return candidate.item->rows.first; });
  const double seconds = std::chrono::duration<double>(Clock::now() - *entry.acquired_at).count();
  const double rate = static_cast<double>(item.block - entry.item->block) / seconds;
  const double work = count_item_work(item) - count_item_work(*entry.item);
  entry = {std::make_shared<WorkItem>(std::move(item)), std::nullopt, rate};
  return work;
}

bool WorkQueue::commit_finished_items() {
  if (entries_.empty() || !entries_.front().item->is_finished()) return false;
  const WorkItem& first = *entries_.front().item;
  if (!batch_.has_complete_groups(first.rows)) return commit_partial_groups();
  accumulator_.merge_statistics(first.statistics);
  accumulator_.append_rows(first.make_views(), first.rows);
  entries_.pop_front();
  return true;
}

bool WorkQueue::commit_partial_groups() {
  const Range group = batch_.range.subrange(accumulator_.completed_row_count(), math::kGroupSize);
  auto group_end = entries_.begin();
  for (std::int64_t rows = 0; rows < group.count; rows += (group_end++)->item->rows.count) {
    if (group_end == entries_.end() || !group_end->item->is_finished()) return false;
  }
  const Table table(batch_.output_layout.width(), compute_table_stride(group.count));
  for (auto entry = entries_.begin(); entry != group_end; ++entry) {
    const WorkItem& slice = *entry->item;
    slice.copy_to(table, batch_.get_row_offset(slice.rows) - accumulator_.completed_row_count(), 0,
                  slice.rows.count, batch_);
  }
  reduce_table(batch_.summarize, table, group.count, accumulator_.statistics(), 1);
  accumulator_.append_rows(make_field_views(table, batch_.output_layout), group);
  entries_.erase(entries_.begin(), group_end);
  return true;
}

void WorkQueue::serialize(BinarySerializer& serializer) {
  std::uint64_t count = entries_.size();
  serializer(accumulator_, count);
  for (std::uint64_t k = 0; k < count; ++k) {
    if (!serializer.is_reading()) {
      serializer(*entries_[k].item);
      continue;
    }
    WorkItem item;
    serializer(item);
    const Range rows = item.rows;
    const std::int64_t first = get_end_row();
    BinarySerializer::require(
        rows.first == batch_.range[first] && rows.stride == batch_.range.stride && rows.count > 0 &&
            rows.count <= batch_.range.count - first && item.is_valid(batch_) &&
            (batch_.has_complete_groups(rows) ||
             first % math::kGroupSize + rows.count <= math::kGroupSize),
        "a work item does not match the batch's rows or fields");
    if (item.is_finished()) {
      entries_.push_back({std::make_shared<WorkItem>(std::move(item))});
      continue;
    }
    for (std::int64_t i = 0; i < rows.count; i += entries_.back().item->rows.count)
      entries_.push_back({std::make_shared<WorkItem>(item.slice(i, select_item_size(first + i)))});
  }
}

}  // namespace ludyn::engine
