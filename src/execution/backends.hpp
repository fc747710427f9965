#pragma once

#include <memory>

#include "ludyn/devices.hpp"
#include "reference/backend.hpp"
#include "runtime/driver.hpp"
#include "support/rank_info.hpp"

namespace ludyn::experiment {

using Backends = std::vector<std::unique_ptr<engine::Backend>>;

/// Throws InputError, with the reason, if `kind` needs a GPU and there is none.
void require_backend(BackendChoice kind);

/// Opens the first visible GPU. Throws InputError, with the reason, if there is none.
std::unique_ptr<engine::Backend> open_gpu();

std::unique_ptr<engine::Backend> open_reference(int threads,
                                                const reference::Variation& variation = {});

struct TestedBackends {
  Backends backends;
  std::string why_no_gpu;
};

/// Opens the back ends that `command` compares with the reference. `automatic` selects the CPU, and
/// the first GPU if there is one.
TestedBackends open_tested_backends(BackendChoice kind, int threads, std::string_view command);

/// Host reductions use the CPU's kernels on every back end, so that sums do not depend on how a
/// batch is divided.
engine::BatchSpec make_batch_spec(const engine::KernelConfig& config,
                                  const engine::OutputLayout& output_layout, engine::Range rows,
                                  std::optional<std::int64_t> chunk = {});

/// The visible GPUs that a rank uses, assigned round-robin. Surplus ranks share GPUs.
std::vector<Gpu> select_rank_gpus(const std::vector<Gpu>& gpus, const RankInfo& rank_info);

/// Opens the back ends of `kind` for `row_count` trajectories: the CPU, the reference, or the
/// rank's GPUs that have work. `automatic` selects the faster kind. Unusable GPUs are reported in
/// `notes`.
Backends open_backends(BackendChoice kind, int threads, const engine::KernelConfig& config,
                       const engine::OutputLayout& output_layout, std::int64_t row_count,
                       const RankInfo& rank_info, std::vector<std::string>& notes);

}  // namespace ludyn::experiment
