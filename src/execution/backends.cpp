#include "execution/backends.hpp"

#include <ranges>

#include "cpu/backend.hpp"
#include "plan/cuda_module.hpp"
#include "support/parallel.hpp"

namespace ludyn {

std::string get_cpu_name() { return cpu::open_backend(1)->get_device_name(); }

Devices devices() {
  Devices found{get_cpu_name(), count_available_threads(), {}, {}};
  try {
    found.gpus = engine::load_cuda_module().list_gpus();
  } catch (const RunError& error) {
    found.why_no_gpu = error.what();
  }
  return found;
}

namespace experiment {
namespace {

// Typical time to initialize CUDA and load a kernel.
constexpr double kGpuStartSeconds = 0.5;

std::vector<Gpu> get_required_gpus() {
  Devices found = devices();
  if (found.gpus.empty()) {
    throw InputError(
        fmt::format("--backend cuda requires a GPU, but {}; use --backend cpu", found.why_no_gpu));
  }
  return std::move(found.gpus);
}

std::vector<Gpu> find_optional_gpus(std::vector<std::string>& notes) {
  try {
    return engine::load_cuda_module().list_gpus();
  } catch (const engine::CudaForkError& error) {
    notes.push_back(fmt::format("No GPU was used: {}.", error.what()));
    return {};
  } catch (const RunError&) {
    return {};
  }
}

Backends make_backend_list(std::unique_ptr<engine::Backend> backend) {
  return {std::from_range, std::span(&backend, 1) | std::views::as_rvalue};
}

/// Opens the GPUs that have work and memory for a trajectory group. `failures` describes the rest.
Backends open_usable_gpus(const std::vector<Gpu>& gpus, const engine::KernelConfig& config,
                          const engine::OutputLayout& output_layout, std::int64_t row_count,
                          bool only_if_worthwhile, std::string& failures) {
  Backends backends;
  for (const Gpu& gpu : gpus) {
    if (std::ssize(backends) * math::kGroupSize >= row_count) break;
    if (only_if_worthwhile && !backends.empty() &&
        backends[0]->estimate_seconds(config, row_count) < 4 * kGpuStartSeconds)
      break;
    auto backend = engine::load_cuda_module().open(gpu);
    try {
      if (backend->select_chunk_size(config, output_layout) <= 0)
        throw RunError("insufficient free memory");
      backends.push_back(std::move(backend));
    } catch (const RunError& error) {
      failures += fmt::format("{}GPU {} was not used: {}.", failures.empty() ? "" : " ", gpu.index,
                              error.what());
    }
  }
  return backends;
}

}  // namespace

void require_backend(BackendChoice kind) {
  if (kind == BackendChoice::cuda) get_required_gpus();
}

std::unique_ptr<engine::Backend> open_gpu() {
  return engine::load_cuda_module().open(get_required_gpus().front());
}

std::unique_ptr<engine::Backend> open_reference(int threads,
                                                const reference::Variation& variation) {
  return reference::open_backend(threads, cpu::select_kernels().summarize, variation);
}

TestedBackends open_tested_backends(BackendChoice kind, int threads, std::string_view command) {
  require(kind != BackendChoice::reference,
          "--backend is reference, which {} compares against; use --backend auto, cpu or cuda",
          command);
  TestedBackends tested{{}, kind == BackendChoice::automatic ? devices().why_no_gpu : ""};
  if (kind != BackendChoice::cuda) tested.backends.push_back(cpu::open_backend(threads));
  if (kind != BackendChoice::cpu && tested.why_no_gpu.empty())
    tested.backends.push_back(open_gpu());
  return tested;
}

engine::BatchSpec make_batch_spec(const engine::KernelConfig& config,
                                  const engine::OutputLayout& output_layout, engine::Range rows,
                                  std::optional<std::int64_t> chunk) {
  return {config, output_layout, rows, cpu::select_kernels().summarize, chunk};
}

std::vector<Gpu> select_rank_gpus(const std::vector<Gpu>& gpus, const RankInfo& rank_info) {
  std::vector<Gpu> selected;
  for (std::size_t k = rank_info.gpu_rank; k < gpus.size(); k += rank_info.gpu_rank_count)
    selected.push_back(gpus[k]);
  if (selected.empty() && !gpus.empty()) selected.push_back(gpus[rank_info.gpu_rank % gpus.size()]);
  return selected;
}

Backends open_backends(BackendChoice kind, int threads, const engine::KernelConfig& config,
                       const engine::OutputLayout& output_layout, std::int64_t row_count,
                       const RankInfo& rank_info, std::vector<std::string>& notes) {
  if (kind == BackendChoice::reference) return make_backend_list(open_reference(threads));
  auto cpu = cpu::open_backend_for_batch(config, row_count, threads);
  const double cpu_seconds = cpu->estimate_seconds(config, row_count);
  const bool is_automatic = kind == BackendChoice::automatic;
  if (kind == BackendChoice::cpu || (is_automatic && cpu_seconds <= kGpuStartSeconds))
    return make_backend_list(std::move(cpu));

  const std::vector<Gpu> gpus =
      select_rank_gpus(is_automatic ? find_optional_gpus(notes) : get_required_gpus(), rank_info);
  std::string failures;
  Backends found = open_usable_gpus(gpus, config, output_layout, row_count, is_automatic, failures);
  if (!failures.empty() && (is_automatic || !found.empty())) notes.push_back(failures);
  // A batch smaller than a group may still fit. If it does not, the allocation throws.
  if (!is_automatic)
    return found.empty() ? make_backend_list(engine::load_cuda_module().open(gpus.front()))
                         : std::move(found);
  const bool is_faster =
      !found.empty() &&
      kGpuStartSeconds + found[0]->estimate_seconds(config, row_count / std::ssize(found)) <
          cpu_seconds;
  return is_faster ? std::move(found) : make_backend_list(std::move(cpu));
}

}  // namespace experiment
}  // namespace ludyn
