#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/chunk_runner.hpp"

namespace ludyn::engine {

class Checkpoint;
class Communicator;

/// A batch's arrays and statistics.
struct BatchResult {
  Arrays arrays;                                                 ///< the fields with `keeps_rows`
  std::map<std::string, std::vector<ColumnStatistics>> columns;  ///< per field and column
  double preparation_seconds = 0;  ///< spent in Backend::prepare, if one device ran the batch
};

/// Storage, devices, ranks and checkpoint. None of them affects the results.
struct ExecutionOptions {
  Storage storage{};
  std::vector<Backend*> other_devices{};
  Communicator* communicator = nullptr;  ///< if set, this process is the root
  std::vector<int> device_ranks{};       ///< the rank that owns each remote device
  Checkpoint* checkpoint = nullptr;
  std::string name{};  ///< the batch's checkpoint section
};

/// Throws RunError if any trajectory turns non-finite.
BatchResult run_batch(Backend& backend, const BatchSpec& batch, Progress& progress,
                      const ExecutionOptions& options = {});

/// On a worker rank, advances the items that the root sends until it ends the batch.
void serve_batch(std::span<Backend* const> devices, const BatchSpec& batch, Progress& progress,
                 Communicator& communicator);

}  // namespace ludyn::engine
