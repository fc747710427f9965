#pragma once

#include <optional>

#include "execution/backends.hpp"
#include "ludyn/result.hpp"
#include "runtime/checkpoint.hpp"
#include "runtime/chunk_runner.hpp"
#include "runtime/driver.hpp"

namespace ludyn::experiment {

/// Owns the devices, ranks and checkpoint that run an experiment's batches, and records them in its
/// `Run`.
class BatchExecutor {
 public:
  /// A non-null `forced_backend` overrides the batch's choice.
  BatchExecutor(Run& run, engine::Progress& progress, engine::Backend* forced_backend,
                engine::Communicator* communicator);

  RankInfo get_rank_info() const;
  /// The first device, once a batch has run.
  engine::Backend& backend() const { return *devices_.front(); }
  engine::Checkpoint* checkpoint() { return checkpoint_ ? &*checkpoint_ : nullptr; }

  /// Audits each device and runs the batch. On a worker rank the result is empty, and the call
  /// returns only if another batch follows.
  engine::BatchResult run(const engine::BatchSpec& batch_spec);

 private:
  engine::RunSignature make_signature(const engine::BatchSpec& batch_spec) const;
  /// Opens the checkpoint, if any. Returns its back end kind, or else the requested one.
  BackendChoice open_checkpoint(const engine::BatchSpec& batch_spec);
  void open_devices(BackendChoice kind, const engine::BatchSpec& batch_spec);
  void audit_devices(const engine::BatchSpec& batch_spec);
  /// Waits for every rank's audit and records the device models. Returns each remote device's rank.
  std::vector<int> gather_rank_devices();
  void add_note_once(const std::string& note);
  void serve_batch(const engine::BatchSpec& batch_spec);

  Run& run_;
  engine::Progress& progress_;
  engine::Communicator* communicator_;
  Backends owned_devices_;
  std::vector<engine::Backend*> devices_;
  std::optional<engine::Checkpoint> checkpoint_;
  int batch_count_ = 0;
  double retained_bytes_ = 0;  // result rows retained from earlier batches
};

}  // namespace ludyn::experiment
