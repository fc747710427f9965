#include "runtime/driver.hpp"

#include <future>
#include <list>
#include <thread>

#include "runtime/checkpoint.hpp"
#include "runtime/communicator.hpp"
#include "runtime/device_worker.hpp"
#include "runtime/work_queue.hpp"

namespace ludyn::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// One DeviceWorker for each device of this process.
class WorkerPool {
 public:
  WorkerPool(Backend& first, std::span<Backend* const> others, const BatchSpec& batch,
             Progress& progress) {
    workers_.emplace_back(first, batch, progress);
    for (Backend* device : others) workers_.emplace_back(*device, batch, progress);
  }

  int size() const { return static_cast<int>(workers_.size()); }

  DeviceWorker* find_idle() {
    const auto found = std::ranges::find_if_not(workers_, &DeviceWorker::is_busy);
    return found == workers_.end() ? nullptr : &*found;
  }

  std::optional<WorkItem> poll() {
    for (DeviceWorker& worker : workers_) {
      if (auto item = worker.wait_for_result(0us)) return item;
    }
    return std::nullopt;
  }

  /// Waits for a busy worker. The timeout is short if other workers or ranks must be polled too.
  std::optional<WorkItem> wait(bool polls_ranks) {
    const auto busy = std::ranges::find_if(workers_, &DeviceWorker::is_busy);
    const auto timeout = polls_ranks || workers_.size() > 1 ? 500us : 20000us;
    if (busy != workers_.end()) return busy->wait_for_result(timeout);
    std::this_thread::sleep_for(timeout);
    return std::nullopt;
  }

 private:
  std::list<DeviceWorker> workers_;
};

/// Resumes from the checkpoint, if any, and distributes work items among devices and ranks.
class Dispatcher {
 public:
  Dispatcher(Backend& backend, const BatchSpec& batch, ResultAccumulator& accumulator,
             Progress& progress, const ExecutionOptions& options)
      : options_(options),
        progress_(progress),
        workers_(backend, options.other_devices, batch, progress),
        idle_ranks_(options.device_ranks),
        queue_(batch, accumulator, backend, workers_.size() + static_cast<int>(idle_ranks_.size()),
               options.checkpoint != nullptr ? std::optional(options.checkpoint->interval())
                                             : std::nullopt) {}

  void run() {
    Checkpoint* checkpoint = options_.checkpoint;
    if (checkpoint != nullptr) checkpoint->load(options_.name, serialize_queue_);
    progress_.add_expected_work(-queue_.count_completed_work());
    while (!queue_.is_complete()) {
      try {
        exchange_items();
      } catch (const std::exception&) {
        save();
        throw;
      }
      // Outside the try block: after an exception here, the accumulator must not be saved.
      has_pending_commit_ = queue_.commit_finished_items();
      if (checkpoint != nullptr && checkpoint->is_due(last_save_time_)) save();
    }
    if (options_.communicator != nullptr) options_.communicator->end_batch();
    if (checkpoint != nullptr && has_unsaved_work_ &&
        checkpoint->is_cheaper_than_recomputing(Clock::now() - last_save_time_))
      checkpoint->save_final(options_.name, serialize_queue_);
  }

 private:
  void exchange_items() {
    progress_.throw_if_interrupted();
    Communicator* communicator = options_.communicator;
    std::optional<WorkItem> item = workers_.poll();
    while (const auto message = communicator != nullptr ? communicator->poll() : std::nullopt) {
      WorkItem returned;
      deserialize_from_bytes(message->body, returned);
      idle_ranks_.push_back(message->from);
      progress_.add(update_item(std::move(returned)));
    }
    if (!item && !assign_items() && !has_pending_commit_)
      item = workers_.wait(communicator != nullptr);
    if (item) update_item(*std::move(item));
    assign_items();
  }

  double update_item(WorkItem item) {
    has_unsaved_work_ = has_pending_commit_ = true;
    return queue_.update_item(std::move(item));
  }

  bool assign_items() {
    bool has_assigned = false;
    while (workers_.find_idle() != nullptr || !idle_ranks_.empty()) {
      std::optional<WorkAssignment> assignment = queue_.acquire_item();
      if (!assignment) break;
      has_assigned = true;
      if (DeviceWorker* worker = workers_.find_idle()) {
        worker->start(assignment->item, assignment->to);
      } else {
        options_.communicator->send(idle_ranks_.back(), Tag::work_item,
                                    serialize_to_bytes(*assignment->item, assignment->to));
        idle_ranks_.pop_back();
      }
    }
    return has_assigned;
  }

  void save() {
    if (options_.checkpoint == nullptr || !has_unsaved_work_) return;
    options_.checkpoint->save(options_.name, serialize_queue_);
    has_unsaved_work_ = false;
    last_save_time_ = Clock::now();
  }

  const ExecutionOptions& options_;
  Progress& progress_;
  WorkerPool workers_;
  std::vector<int> idle_ranks_;
  WorkQueue queue_;
  Checkpoint::SectionSerializer serialize_queue_ = [this](BinarySerializer& s) { s(queue_); };
  bool has_pending_commit_ = true;  // whether finished items may be uncommitted
  bool has_unsaved_work_ = false;
  Clock::time_point last_save_time_ = Clock::now();
};

/// Runs the batch's chunks on one device. If `is_pipelined`, another thread copies and accumulates
/// each chunk's results while the device runs the next chunk.
void run_chunks(ChunkRunner& chunk_runner, const BatchSpec& batch, ResultAccumulator& accumulator,
                Progress& progress, bool is_pipelined) {
  std::optional<Table> results;
  if (is_pipelined) results.emplace(batch.output_layout.width(), chunk_runner.table().stride());
  std::future<void> pending;
  for (std::int64_t offset = 0; offset < batch.range.count; offset += chunk_runner.capacity()) {
    const Range chunk = batch.range.subrange(offset, chunk_runner.capacity());
    const auto append_rows = [&, chunk](const Table& table) {
      accumulator.append_rows(make_field_views(table, batch.output_layout), chunk);
    };
    if (!results) {
      chunk_runner.run(chunk, accumulator.statistics(), progress, {});
      append_rows(chunk_runner.table());
      continue;
    }
    std::vector<ColumnStatistics> statistics = make_empty_statistics(batch.output_layout);
    Runner::Fetch fetch = chunk_runner.run_deferred(chunk, statistics, progress);
    if (pending.valid()) pending.get();
    if (!fetch) std::swap(*results, chunk_runner.table());
    pending = std::async(std::launch::async, [&, append_rows, copy_results = std::move(fetch),
                                              columns = std::move(statistics)] {
      if (copy_results) copy_results(*results);
      accumulator.merge_statistics(columns);
      append_rows(*results);
    });
  }
  if (pending.valid()) pending.get();
}

}  // namespace

BatchResult run_batch(Backend& backend, const BatchSpec& batch, Progress& progress,
                      const ExecutionOptions& options) {
  ResultAccumulator accumulator(batch, backend.host_thread_count(), options.storage);
  if (options.checkpoint != nullptr || options.communicator != nullptr ||
      !options.other_devices.empty()) {
    Dispatcher(backend, batch, accumulator, progress, options).run();
    return accumulator.take_results();
  }
  const std::int64_t capacity = batch.select_capacity(backend);
  const Stopwatch stopwatch;
  ChunkRunner chunk_runner(backend, batch, capacity);
  const double preparation_seconds = stopwatch.seconds();
  run_chunks(chunk_runner, batch, accumulator, progress,
             backend.kind() == BackendChoice::cuda && capacity < batch.range.count);
  BatchResult result = accumulator.take_results();
  result.preparation_seconds = preparation_seconds;
  return result;
}

void serve_batch(std::span<Backend* const> devices, const BatchSpec& batch, Progress& progress,
                 Communicator& communicator) {
  WorkerPool workers(*devices.front(), devices.subspan(1), batch, progress);
  for (;;) {
    progress.throw_if_interrupted();
    if (const auto message = communicator.poll()) {
      if (message->tag == Tag::end_of_batch) return;
      const auto item = std::make_shared<WorkItem>();
      math::Index to = 0;
      deserialize_from_bytes(message->body, *item, to);
      workers.find_idle()->start(item, to);
      continue;
    }
    auto result = workers.poll().or_else([&] { return workers.wait(true); });
    if (result) communicator.send(0, Tag::work_item, serialize_to_bytes(*result));
  }
}

}  // namespace ludyn::engine
