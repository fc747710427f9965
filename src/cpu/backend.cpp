#include "cpu/backend.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cpu/worker.hpp"
#include "support/memory_limit.hpp"
#include "support/parallel.hpp"

#ifdef __x86_64__
#include <cpuid.h>

#endif

namespace ludyn::cpu {
namespace {

using engine::KernelConfig;
using engine::OutputLayout;
using engine::Table;

std::string get_processor_name() {
#ifdef __x86_64__
  unsigned words[13] = {};
  for (unsigned k = 0; k < 3; ++k) {
    __get_cpuid(0x80000002 + k, &words[4 * k], &words[4 * k + 1], &words[4 * k + 2],
                &words[4 * k + 3]);
  }
  const std::string name(reinterpret_cast<const char*>(words));
  return name.substr(0, name.find_last_not_of(' ') + 1);
#else
  return "CPU";
#endif
}

/// The tiles per worker: 1, unless compacting unfinished trajectories across tiles saves work.
int choose_tile_count(const Kernels& kernels, const KernelConfig& config,
                      const OutputLayout& output_layout, std::int64_t rows_per_thread) {
  constexpr std::int64_t kMaxValueCount = 1 << 20;
  const math::StateLayout& state = config.params().state;
  // Section states are too long to copy, and their trajectories finish at similar times.
  if (state.converged_at == math::kAbsent || output_layout.sample_points().size() > 1) return 1;
  const std::int64_t rows = std::min(rows_per_thread / 2, kMaxValueCount / state.width);
  return static_cast<int>(std::max<std::int64_t>(rows / select_stepper(kernels, config).lanes, 1));
}

class Runner : public engine::Runner {
 public:
  Runner(const Kernels& kernels, const KernelConfig& config, const OutputLayout& output_layout,
         std::int64_t capacity, int thread_count, bool compiles_steps)
      : kernels_(kernels),
        config_(config),
        output_layout_(output_layout),
        thread_count_(thread_count),
        tiles_(choose_tile_count(kernels, config, output_layout, capacity / thread_count)),
        compiles_steps_(compiles_steps),
        row_panels_(config, kernels.vector_bytes),
        workers_(thread_count) {
    const std::int64_t lanes = select_stepper(kernels, config).lanes;
    const std::int64_t active_threads =
        std::min<std::int64_t>(thread_count, (capacity + lanes - 1) / lanes);
    const double value_count = (tiles_ + 1.0) * config.params().state.width + config.scratch_size();
    require_memory(value_count * static_cast<double>(active_threads * lanes) * sizeof(double),
                   "the active trajectories",
                   "use fewer --threads, or with lyapunov fewer --exponents");
  }

  void run(engine::Range chunk, Table& table, std::span<ColumnStatistics> statistics,
           engine::Progress& progress, const engine::BlockInterval& interval) override {
    const std::int64_t lanes = select_stepper(kernels_, config_).lanes;
    const std::int64_t rows_per_task = lanes * tiles_;
    parallel_for((chunk.count + rows_per_task - 1) / rows_per_task, thread_count_,
                 [&](std::int64_t task, int k) {
                   if (!workers_[k])
                     workers_[k] = std::make_unique<Worker>(kernels_, config_, row_panels_, tiles_,
                                                            compiles_steps_);
                   workers_[k]->run(output_layout_, chunk, task * rows_per_task, rows_per_task,
                                    table, interval, progress);
                 });
    if (interval.to == engine::BlockInterval::kEnd)
      engine::reduce_table(kernels_.summarize, table, chunk.count, statistics, thread_count_);
  }

 private:
  const Kernels& kernels_;
  const KernelConfig& config_;
  const OutputLayout& output_layout_;
  int thread_count_;
  int tiles_;
  bool compiles_steps_;
  RowPanels row_panels_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

class Backend : public engine::Backend {
 public:
  Backend(const Kernels& kernels, int thread_count, bool compiles_steps)
      : kernels_(kernels), thread_count_(thread_count), compiles_steps_(compiles_steps) {}

  BackendChoice kind() const override { return BackendChoice::cpu; }

  int host_thread_count() const override { return thread_count_; }

  std::string get_device_name() const override {
    return fmt::format("{} ({})", get_processor_name(), kernels_.name);
  }

  double estimate_seconds(const KernelConfig& config, std::int64_t trajectories) const override {
    constexpr double kVectorsPerSecond = 7e9;
    const std::int64_t lanes = select_stepper(kernels_, config).lanes;
    const int bytes = config.spec().precision == Precision::f32 ? 4 : 8;
    const std::int64_t per_thread =
        engine::round_up(trajectories, lanes * thread_count_) / thread_count_;
    return static_cast<double>(per_thread) *
           config.count_macro_steps(config.spec().learning.horizon()) * config.macro_step_cost() *
           bytes / (kVectorsPerSecond * kernels_.vector_bytes);
  }

  // Large enough to amortize thread startup, and small enough to be reduced from the cache.
  std::int64_t select_chunk_size(const KernelConfig&,
                                 const OutputLayout& output_layout) const override {
    constexpr std::int64_t kValuesPerThread = 1 << 19;
    return thread_count_ * std::max<std::int64_t>(kValuesPerThread / output_layout.width(),
                                                  4 * engine::kMaxLaneCount);
  }

  std::unique_ptr<engine::Runner> prepare(const KernelConfig& config,
                                          const OutputLayout& output_layout,
                                          std::int64_t capacity) override {
    return std::make_unique<Runner>(kernels_, config, output_layout, capacity, thread_count_,
                                    compiles_steps_);
  }

 private:
  const Kernels& kernels_;
  int thread_count_;
  bool compiles_steps_;
};

}  // namespace

std::vector<const Kernels*> list_supported_kernels() {
  std::vector<const Kernels*> supported;
#ifdef LUDYN_HAS_AVX512
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    supported.push_back(&avx512::kKernels);
  }
#endif
#ifdef LUDYN_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    supported.push_back(&avx2::kKernels);
  }
#endif
#ifdef LUDYN_HAS_BASELINE
  supported.push_back(&baseline::kKernels);
#endif
  if (supported.empty()) throw RunError("this sanitizer build requires a CPU with AVX2 and FMA");
  return supported;
}

const Kernels& select_kernels() {
  const auto supported = list_supported_kernels();
  const char* requested = std::getenv("LUDYN_ISA");
  std::vector<std::string_view> names;
  for (const Kernels* kernels : supported) {
    if (requested == nullptr || names.emplace_back(kernels->name) == requested) return *kernels;
  }
  throw InputError(fmt::format("LUDYN_ISA is '{}', but this CPU supports only {}", requested,
                               fmt::join(names, ", ")));
}

std::unique_ptr<engine::Backend> open_backend(int thread_count, const Kernels& kernels,
                                              Steps steps) {
  const char* setting = std::getenv("LUDYN_JIT");
  const bool allows_jit = setting == nullptr || std::string_view(setting) != "0";
  return std::make_unique<Backend>(kernels, thread_count, allows_jit && steps == Steps::compiled);
}

std::unique_ptr<engine::Backend> open_backend_for_batch(const KernelConfig& config,
                                                        std::int64_t trajectories,
                                                        int thread_count) {
  constexpr double kCompileSeconds = 1e-3;
  const bool is_short_run =
      open_backend(thread_count)->estimate_seconds(config, trajectories) < kCompileSeconds;
  return open_backend(thread_count, select_kernels(),
                      is_short_run ? Steps::generic : Steps::compiled);
}

}  // namespace ludyn::cpu
