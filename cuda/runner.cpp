#include "runner.hpp"

#include <algorithm>
#include <chrono>

#include "group_layout.hpp"
#include "state_kernels.hpp"

namespace ludyn::cuda {
namespace {

constexpr int kScratchBlocksPerMultiprocessor = 8;

int count_blocks(std::int64_t threads, int block_threads) {
  return static_cast<int>((threads + block_threads - 1) / block_threads);
}

/// The scratch of one thread of the advancing kernel, in doubles.
std::int64_t count_thread_scratch(const engine::KernelConfig& config, const Tiling& tiling) {
  return tiling.has_groups() ? GroupInputs::count_thread_scratch(config.params(), tiling)
                             : config.scratch_size();
}

/// The most threads that the advancing kernel uses per trajectory, including padding.
std::int64_t count_max_threads(const Tiling& tiling) {
  return std::int64_t{tiling.group_size} *
         (tiling.resources.has_case_tables ? tiling.count_tile_rows() : 1);
}

struct PitchedPointer {
  void* first;
  std::int64_t stride;
};

/// Copies `rows` doubles of each of `width` columns, and waits for the copy.
void copy_pitched(PitchedPointer host, PitchedPointer device, std::int64_t rows, int width,
                  cudaMemcpyKind direction, cudaStream_t stream = nullptr) {
  const auto [to, from] =
      direction == cudaMemcpyHostToDevice ? std::pair(device, host) : std::pair(host, device);
  check(cudaMemcpy2DAsync(to.first, to.stride * sizeof(double), from.first,
                          from.stride * sizeof(double), rows * sizeof(double), width, direction,
                          stream),
        "copy starts or results");
  check(cudaStreamSynchronize(stream), "copy starts or results");
}

/// The number of thread blocks of `kernel` that can be resident on the GPU at once.
int count_resident_blocks(const Gpu& gpu, cudaKernel_t kernel, const Tiling& tiling) {
  check(cudaFuncSetAttribute(static_cast<const void*>(kernel),
                             cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(tiling.count_shared_bytes())),
        "reserve shared memory");
  int block_count = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
            &block_count, static_cast<const void*>(kernel), tiling.resources.block_threads,
            tiling.count_shared_bytes()),
        "find a kernel's occupancy");
  return std::max(block_count, 1) * gpu.multiprocessors;
}

}  // namespace

Runner::Runner(const Gpu& gpu, const KernelHandles& kernels, const engine::KernelConfig& config,
               const engine::OutputLayout& output_layout, std::int64_t capacity)
    : gpu_(gpu),
      kernel_(kernels.advance),
      config_(config),
      output_layout_(output_layout),
      tiling_(select_tiling(config, gpu.architecture)),
      thread_scratch_size_(count_thread_scratch(config, tiling_)),
      resident_blocks_(kernel_ != nullptr ? count_resident_blocks(gpu, kernel_, tiling_) : 1),
      params_(config.copy_params_to([this](const auto& values) { return upload(values); })),
      chunk_{capacity, engine::round_up(capacity, 32), nullptr, nullptr,
             nullptr,  config.scratch_size()},
      states_(chunk_.stride * params_.state.width),
      forked_states_(output_layout.sample_points().size() > 1 ? states_.size() : 0),
      table_(chunk_.stride * output_layout.width()),
      scratch_(count_scratch_values()),
      active_rows_(params_.state.finished == math::kAbsent ? 0 : capacity),
      reducer_(output_layout, capacity) {
  chunk_.states = states_.data();
  chunk_.table = table_.data();
  chunk_.scratch = scratch_.data();
  if (tiling_.kind == Tiling::Kind::memory) {
    device_coefficients_ = params_.is_f32
                               ? static_cast<const void*>(upload(config.f32_coefficients()))
                               : params_.coefficients;
  }
  if (tiling_.has_groups() && kernel_ != nullptr)
    group_inputs_.emplace(config.params(), params_, tiling_, kernels.arrange);
}

std::int64_t Runner::bytes_per_trajectory(const engine::KernelConfig& config, const Tiling& tiling,
                                          const engine::OutputLayout& output_layout) {
  const std::int64_t scratch = std::max(
      config.scratch_size(), count_max_threads(tiling) * count_thread_scratch(config, tiling));
  const std::int64_t state_count = output_layout.sample_points().size() > 1 ? 2 : 1;
  const std::int64_t value_count =
      state_count * config.params().state.width + std::int64_t{2} * output_layout.width() + scratch;
  const std::int64_t case_bytes = std::int64_t{kWordBytes} * tiling.resources.table_words +
                                  kWarpLanes * std::int64_t{sizeof(int)};
  return value_count * std::int64_t{sizeof(double)} + std::int64_t{sizeof(int)} +
         (tiling.resources.has_case_tables ? case_bytes : 0) +
         Reducer::bytes_per_trajectory(output_layout);
}

template <class T>
const T* Runner::upload(const std::vector<T>& values) {
  Buffer<char>& buffer = uploaded_tables_.emplace_back(values.size() * sizeof(T));
  buffer.upload(values.data(), buffer.size());
  return reinterpret_cast<const T*>(buffer.data());
}

int Runner::count_scratch_blocks() const {
  return std::min(count_blocks(chunk_.count, kBlockThreads),
                  gpu_.multiprocessors * kScratchBlocksPerMultiprocessor);
}

int Runner::count_advance_blocks(std::int64_t threads) const {
  return std::min(count_blocks(threads, tiling_.resources.block_threads), resident_blocks_);
}

std::int64_t Runner::count_scratch_values() const {
  return std::max(std::int64_t{count_scratch_blocks()} * kBlockThreads * config_.scratch_size(),
                  std::int64_t{count_advance_blocks(chunk_.count * count_max_threads(tiling_))} *
                      tiling_.resources.block_threads * thread_scratch_size_);
}

void Runner::copy_columns(engine::Table& host, int offset, int width,
                          cudaMemcpyKind direction) const {
  copy_pitched({host.column(offset), host.stride()},
               {chunk_.table + offset * chunk_.stride, chunk_.stride}, chunk_.count, width,
               direction);
}

void Runner::copy_states(void* host, std::int64_t stride, cudaMemcpyKind direction) const {
  copy_pitched({host, stride}, {chunk_.states, chunk_.stride}, chunk_.count, params_.state.width,
               direction);
}

void Runner::advance_chunk(engine::Range chunk, engine::Table& table, engine::Progress& progress,
                           const engine::BlockInterval& interval) {
  select_gpu(gpu_);
  progress_ = &progress;
  chunk_.count = chunk.count;
  chunk_.batch_rows = {chunk.first, chunk.stride};
  if (interval.is_partial()) copy_columns(table, 0, output_layout_.width(), cudaMemcpyHostToDevice);
  if (interval.from == 0) {
    initialize_chunk(chunk, table);
  } else {
    copy_states(const_cast<double*>(interval.input_states), interval.stride,
                cudaMemcpyHostToDevice);
  }
  if (group_inputs_) group_inputs_->load_tables(chunk_);
  engine::advance_through_samples(config_, output_layout_, interval, *this);
}

void Runner::run(engine::Range chunk, engine::Table& table, std::span<ColumnStatistics> statistics,
                 engine::Progress& progress, const engine::BlockInterval& interval) {
  advance_chunk(chunk, table, progress, interval);
  if (interval.output_states == nullptr) return reduce_results(statistics)(table);
  copy_states(interval.output_states, interval.stride, cudaMemcpyDeviceToHost);
  copy_columns(table, 0, output_layout_.width(), cudaMemcpyDeviceToHost);
}

Runner::Fetch Runner::run_deferred(engine::Range chunk, engine::Table& table,
                                   std::span<ColumnStatistics> statistics,
                                   engine::Progress& progress) {
  select_gpu(gpu_);
  if (previous_table_.size() == 0) previous_table_ = Buffer<double>(table_.size());
  std::swap(table_, previous_table_);
  chunk_.table = table_.data();
  advance_chunk(chunk, table, progress, {});
  return reduce_results(statistics);
}

Runner::Fetch Runner::reduce_results(std::span<ColumnStatistics> statistics) {
  reducer_.reduce(chunk_, statistics);
  check(cudaStreamSynchronize(nullptr), "measure the trajectories");
  return [this, chunk = chunk_](engine::Table& host) {
    select_gpu(gpu_);
    for (const engine::Field& field : output_layout_.fields()) {
      if (!field.is_fetched()) continue;
      copy_pitched({host.column(field.offset), host.stride()},
                   {chunk.table + field.offset * chunk.stride, chunk.stride}, chunk.count,
                   field.width, cudaMemcpyDeviceToHost, fetch_stream_.handle());
    }
  };
}

void Runner::initialize_chunk(engine::Range chunk, engine::Table& table) {
  for (const engine::Input& input : output_layout_.inputs()) {
    copy_columns(table, input.offset,
                 static_cast<int>(input.rows->values.size() / input.rows->shape.front()),
                 cudaMemcpyHostToDevice);
  }
  // One start per thread and launch, since rejection sampling in a region can take 1000 trials.
  const math::Index threads = math::Index{count_scratch_blocks()} * kBlockThreads;
  for (math::Index offset = 0; offset < chunk.count; offset += threads) {
    const Chunk part{std::min<math::Index>(threads, chunk.count - offset),
                     chunk_.stride,
                     chunk_.states + offset,
                     chunk_.table + offset,
                     chunk_.scratch,
                     chunk_.scratch_size};
    check(launch_initialize(count_scratch_blocks(), params_, output_layout_.initial_columns(),
                            {chunk[offset], chunk.stride}, part),
          "launch the initialization kernel");
  }
}

void Runner::advance(math::StepSpan span) {
  const int steps_per_block = params_.macro_steps_per_block;
  while (span.block_count > 0 || span.remainder > 0) {
    Chunk chunk = chunk_;
    math::Index block_count = launch_length_.get_block_count(chunk.count);
    if (params_.state.finished != math::kAbsent) {
      chunk.active_rows = active_rows_.data();
      chunk.count =
          reducer_.list_unfinished_rows(chunk_, params_.state.finished, active_rows_.data());
      block_count = chunk.count > 0
                        ? engine::limit_slice_blocks(
                              span, launch_length_.get_block_count(chunk.count), steps_per_block)
                        : span.block_count + 1;
    }
    const math::StepSpan slice = engine::take_slice(span, block_count, steps_per_block);
    if (chunk.count > 0) launch(chunk, slice);
    const bool is_forked = chunk_.states != states_.data();
    progress_->add(is_forked ? 0
                             : static_cast<double>(chunk_.count) *
                                   engine::count_span_steps(slice, steps_per_block));
  }
}

void Runner::launch_advance(const math::KernelParams& params, Chunk chunk,
                            const math::StepSpan& span) const {
  chunk.scratch_size = thread_scratch_size_;
  // The fourth parameter is a prefix of the coefficients, or a pointer to them.
  const void* coefficients = tiling_.kind == Tiling::Kind::memory
                                 ? static_cast<const void*>(&device_coefficients_)
                                 : config_.working_coefficients();
  launch_kernel(kernel_, count_advance_blocks(chunk.count * tiling_.group_size),
                tiling_.resources.block_threads, tiling_.count_shared_bytes(), params, chunk, span,
                *static_cast<const char*>(coefficients),
                group_inputs_ ? group_inputs_->arguments() : GroupArguments{});
}

void Runner::launch_groups(const Chunk& chunk, math::StepSpan span) {
  const Chunk padded = group_inputs_->pad_tiles(chunk);
  const math::StateLayout& layout = params_.state;
  if (layout.tangents == math::kAbsent && layout.tie_root == math::kAbsent)
    return launch_advance(group_inputs_->local_params(), padded, span);
  while (span.block_count > 0 || span.remainder > 0) {
    if (layout.tangents != math::kAbsent && layout.memory != math::kAbsent)
      check(launch_block_boundary(params_, BlockBoundary::begin, chunk), "begin a step block");
    launch_advance(group_inputs_->local_params(), padded,
                   engine::take_slice(span, 1, params_.macro_steps_per_block));
    check(launch_block_boundary(params_, BlockBoundary::end, chunk), "end a step block");
  }
}

void Runner::launch(const Chunk& chunk, const math::StepSpan& slice) {
  const auto start_time = std::chrono::steady_clock::now();
  group_inputs_ ? launch_groups(chunk, slice) : launch_advance(params_, chunk, slice);
  check(cudaDeviceSynchronize(), "advance the trajectories");
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
  launch_length_.record_launch(chunk.count, slice.block_count, seconds);
}

void Runner::measure(const math::OutputColumns& columns) {
  check(launch_measure(count_scratch_blocks(), params_, columns, chunk_),
        "launch the measurement kernel");
}

void Runner::fork() {
  chunk_.states = forked_states_.data();
  check(cudaMemcpyAsync(chunk_.states, states_.data(), states_.size() * sizeof(double),
                        cudaMemcpyDeviceToDevice),
        "copy the states");
}

void Runner::rejoin() { chunk_.states = states_.data(); }

}  // namespace ludyn::cuda
