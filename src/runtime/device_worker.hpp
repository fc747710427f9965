#pragma once

#include <chrono>
#include <future>

#include "runtime/work_item.hpp"

namespace ludyn::engine {

/// Advances one work item at a time on one device, in a separate thread.
class DeviceWorker {
 public:
  DeviceWorker(Backend& backend, const BatchSpec& batch, Progress& progress)
      : backend_(backend), batch_(batch), progress_(&progress) {}
  DeviceWorker(const DeviceWorker&) = delete;
  DeviceWorker& operator=(const DeviceWorker&) = delete;
  /// Cancels the current item.
  ~DeviceWorker() { progress_.cancel(); }

  bool is_busy() const { return result_.valid(); }
  /// Starts advancing a copy of `item` to block `to`. The original stays valid for checkpoints.
  void start(std::shared_ptr<const WorkItem> item, math::Index to);
  /// Returns the advanced item, or nullopt on timeout. Rethrows the back end's exceptions.
  std::optional<WorkItem> wait_for_result(std::chrono::microseconds timeout);

 private:
  WorkItem advance(const WorkItem& item, math::Index to);

  Backend& backend_;
  const BatchSpec& batch_;
  Progress progress_;
  std::int64_t max_capacity_ = 0;
  std::optional<ChunkRunner> chunk_runner_;
  std::future<WorkItem> result_;
};

}  // namespace ludyn::engine
