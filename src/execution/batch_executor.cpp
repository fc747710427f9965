#include "execution/batch_executor.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "execution/audit.hpp"
#include "runtime/communicator.hpp"
#include "runtime/result_capacity.hpp"
#include "settings/resolve.hpp"
#include "support/parallel.hpp"

namespace ludyn::experiment {
namespace {

std::vector<std::string> list_models(const std::vector<engine::Backend*>& devices) {
  return {std::from_range, devices | std::views::transform(
                                         [](auto* backend) { return backend->get_device_name(); })};
}

/// "2 x NVIDIA H100", or "NVIDIA H100 and NVIDIA T4".
std::string format_device_names(const std::vector<engine::Backend*>& devices) {
  const std::multiset models(std::from_range, list_models(devices));
  const auto format_model = [&](const std::string& model) {
    return models.count(model) == 1 ? model : fmt::format("{} x {}", models.count(model), model);
  };
  const std::set distinct(std::from_range, models);
  return fmt::to_string(fmt::join(distinct | std::views::transform(format_model), " and "));
}

}  // namespace

BatchExecutor::BatchExecutor(Run& run, engine::Progress& progress, engine::Backend* forced_backend,
                             engine::Communicator* communicator)
    : run_(run), progress_(progress), communicator_(communicator) {
  if (forced_backend != nullptr) devices_ = {forced_backend};
}

RankInfo BatchExecutor::get_rank_info() const {
  return communicator_ != nullptr ? communicator_->rank_info() : RankInfo{};
}

engine::RunSignature BatchExecutor::make_signature(const engine::BatchSpec& batch_spec) const {
  return {batch_spec.config, batch_spec.output_layout, run_.game_fingerprint, *run_.batch.first,
          *run_.batch.trajectories};
}

BackendChoice BatchExecutor::open_checkpoint(const engine::BatchSpec& batch_spec) {
  const Batch& batch = run_.batch;
  if (!batch.checkpoint) return batch.backend;
  checkpoint_.emplace(*batch.checkpoint, make_signature(batch_spec), *batch.checkpoint_every);
  if (!checkpoint_->hardware()) return batch.backend;
  const BackendChoice saved_kind = checkpoint_->hardware()->backend;
  require(batch.backend == BackendChoice::automatic || batch.backend == saved_kind,
          "--checkpoint {} cannot be resumed: --backend was {} there and is {} here, and they "
          "round differently",
          batch.checkpoint->string(), get_name(saved_kind), get_name(batch.backend));
  require(saved_kind != BackendChoice::cuda || !devices().gpus.empty(),
          "--checkpoint {} was saved on a GPU and requires one to resume, but {}",
          batch.checkpoint->string(),
          saved_kind == BackendChoice::cuda ? devices().why_no_gpu : "");
  return saved_kind;
}

void BatchExecutor::open_devices(BackendChoice kind, const engine::BatchSpec& batch_spec) {
  const RankInfo rank_info = get_rank_info();
  if (devices_.empty()) {
    const std::int64_t row_count =
        (batch_spec.range.count + rank_info.rank_count - 1) / rank_info.rank_count;
    owned_devices_ = open_backends(kind, *run_.batch.threads, batch_spec.config,
                                   batch_spec.output_layout, row_count, rank_info, run_.notes);
    for (const auto& device : owned_devices_) devices_.push_back(device.get());
  }
  run_.batch.backend = backend().kind();
  run_.device = format_device_names(devices_);
  run_.ranks = rank_info.rank_count;
}

void BatchExecutor::audit_devices(const engine::BatchSpec& batch_spec) {
  if (backend().kind() == BackendChoice::reference) return;
  std::vector<Audit> audits(devices_.size());
  parallel_for(std::ssize(audits), static_cast<int>(audits.size()), [&](std::int64_t k, int) {
    audits[k] =
        audit_backend(*devices_[k], batch_spec.config, batch_spec.range, run_.batch.monitor);
  });
  if (run_.audit) audits.insert(audits.begin(), *run_.audit);
  run_.audit = std::ranges::max(audits, {}, &Audit::error);
}

engine::BatchResult BatchExecutor::run(const engine::BatchSpec& batch_spec) {
  if (communicator_ != nullptr && !communicator_->is_root()) {
    serve_batch(batch_spec);
    return {};
  }
  if (++batch_count_ == 1) {
    run_.motion_rate = batch_spec.config.estimate_motion_rate();
    open_devices(open_checkpoint(batch_spec), batch_spec);
    if (checkpoint_ && checkpoint_->is_superseded()) {
      run_.notes.emplace_back(
          "The checkpoint has format 1, which lacks state that this command requires, so its "
          "trajectories were recomputed from their starts.");
    } else if (checkpoint_ && checkpoint_->hardware()) {
      run_.notes.emplace_back(
          "This run resumed a checkpoint; the reported time covers only the last invocation.");
    }
  }
  retained_bytes_ = engine::check_result_capacity(batch_spec, backend(), run_.batch.storage,
                                                  checkpoint(), retained_bytes_);
  if (communicator_ != nullptr) {
    engine::RunSignature signature = make_signature(batch_spec);
    BackendChoice kind = backend().kind();
    communicator_->begin_batch(serialize_to_bytes(signature, kind));
  }
  // Audit first, so that a faulty device fails before the batch runs.
  audit_devices(batch_spec);
  const engine::ExecutionOptions options{run_.batch.storage, {devices_.begin() + 1, devices_.end()},
                                         communicator_,      gather_rank_devices(),
                                         checkpoint(),       fmt::format("batch {}", batch_count_)};
  engine::BatchResult batch_result = engine::run_batch(backend(), batch_spec, progress_, options);
  if (const auto failure = checkpoint_ ? checkpoint_->get_failure() : std::nullopt)
    add_note_once(fmt::format("The run is complete, but its checkpoint is not: {}.", *failure));
  return batch_result;
}

void BatchExecutor::add_note_once(const std::string& note) {
  if (!std::ranges::contains(run_.notes, note)) run_.notes.push_back(note);
}

std::vector<int> BatchExecutor::gather_rank_devices() {
  std::set<std::string> models(std::from_range, list_models(devices_));
  if (checkpoint_ && checkpoint_->hardware()) models.insert_range(checkpoint_->hardware()->models);
  std::vector<int> device_ranks;
  for (int ready = 1; ready < run_.ranks; ++ready) {
    const engine::Message message = communicator_->wait_for_message(progress_);
    std::vector<std::string> rank_models;
    deserialize_from_bytes(message.body, rank_models);
    models.insert_range(rank_models);
    device_ranks.insert(device_ranks.end(), rank_models.size(), message.from);
  }
  if (checkpoint_) checkpoint_->set_hardware({backend().kind(), {models.begin(), models.end()}});
  if (models.size() > 1) {
    add_note_once(
        fmt::format("The batch ran on {}, which may round differently, so its rows may not be "
                    "reproducible bit for bit.",
                    fmt::join(models, " and ")));
  }
  return device_ranks;
}

void BatchExecutor::serve_batch(const engine::BatchSpec& batch_spec) {
  engine::RunSignature root_signature;
  BackendChoice kind = BackendChoice::cpu;
  deserialize_from_bytes(communicator_->take_batch(progress_), root_signature, kind);
  if (const auto differences = make_signature(batch_spec).describe_differences(root_signature)) {
    throw InputError(
        fmt::format("this rank's run differs from rank 0's: {}. Give all ranks the same command "
                    "and files, or set LUDYN_MPI=0",
                    *differences));
  }
  open_devices(kind, batch_spec);
  audit_devices(batch_spec);
  std::vector<std::string> models = list_models(devices_);
  communicator_->send(0, engine::Tag::ready, serialize_to_bytes(models));
  engine::serve_batch(devices_, batch_spec, progress_, *communicator_);
  communicator_->wait_for_batch(progress_);
}

}  // namespace ludyn::experiment
