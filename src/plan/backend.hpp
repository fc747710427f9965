#pragma once

#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <memory>
#include <new>
#include <span>
#include <string>

#include "plan/kernel_config.hpp"
#include "plan/output_layout.hpp"
#include "plan/progress.hpp"
#include "statistics/column_statistics.hpp"

namespace ludyn::engine {

/// A multiple of every SIMD pack's lane count. Chunks are padded to a multiple of it.
inline constexpr int kMaxLaneCount = 64;

inline std::int64_t round_up(std::int64_t count, std::int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

/// An uninitialized column-major table of doubles, aligned for any SIMD pack.
class Table {
 public:
  Table(std::int64_t columns, std::int64_t stride)
      : stride_(stride),
        values_(static_cast<double*>(
            std::aligned_alloc(64, round_up(columns * stride, 8) * sizeof(double)))) {
    if (!values_) throw std::bad_alloc();
  }
  std::int64_t stride() const { return stride_; }
  double* column(std::int64_t k) const { return values_.get() + k * stride_; }

 private:
  struct FreeDeleter {
    void operator()(double* values) const { std::free(values); }
  };
  std::int64_t stride_;
  std::unique_ptr<double, FreeDeleter> values_;
};

/// Reduces one group of values on the host. The CPU back end supplies it, in SIMD code.
using Summarizer = math::Summary (*)(const double* values, int count, math::ReductionKind);

/// Adds the statistics of the first `count` rows of `table` to `statistics`.
void reduce_table(Summarizer summarize, const Table& table, std::int64_t count,
                  std::span<ColumnStatistics> statistics, int thread_count);

/// The step blocks [from, to) that one call advances. Between calls the host holds the column-major
/// states and the whole result table.
struct BlockInterval {
  static constexpr math::Index kEnd = std::numeric_limits<math::Index>::max();

  math::Index from = 0;
  math::Index to = kEnd;
  const double* input_states = nullptr;  ///< required if from > 0
  double* output_states = nullptr;       ///< required if to < kEnd
  std::int64_t stride = 0;

  bool is_partial() const { return from > 0 || to < kEnd; }
};

/// Executes one kernel configuration and output layout on a back end.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Advances a chunk, whose inputs are in `table`, through `interval`. The final interval writes
  /// the fetched fields to `table`, and adds each reduced column to `statistics`.
  virtual void run(Range chunk, Table& table, std::span<ColumnStatistics> statistics,
                   Progress& progress, const BlockInterval& interval) = 0;

  /// Writes a chunk's fetched fields to a table.
  using Fetch = std::function<void(Table&)>;
  /// Like `run` over all blocks, but it may leave the fetched fields on the device and return a
  /// Fetch. Another thread can call that during the next run, and must finish before the one after.
  virtual Fetch run_deferred(Range chunk, Table& table, std::span<ColumnStatistics> statistics,
                             Progress& progress) {
    run(chunk, table, statistics, progress, {});
    return nullptr;
  }
};

class Backend {
 public:
  virtual ~Backend() = default;
  virtual BackendChoice kind() const = 0;
  virtual std::string get_device_name() const = 0;
  /// The number of host threads that may process results.
  virtual int host_thread_count() const { return 1; }
  /// Estimates a batch's duration, excluding the time to open the back end.
  virtual double estimate_seconds(const KernelConfig& config,
                                  std::int64_t trajectory_count) const = 0;
  /// Returns the preferred number of trajectories per chunk.
  virtual std::int64_t select_chunk_size(const KernelConfig& config,
                                         const OutputLayout& output_layout) const = 0;
  /// Creates a runner for chunks of at most `capacity` trajectories.
  virtual std::unique_ptr<Runner> prepare(const KernelConfig& config,
                                          const OutputLayout& output_layout,
                                          std::int64_t capacity) = 0;
};

/// Splits `time` into whole step blocks and a remainder in macro steps.
inline math::StepSpan split_into_blocks(const KernelConfig& config, double time) {
  const int steps_per_block = config.params().macro_steps_per_block;
  const double step_count = config.count_macro_steps(time);
  const double remainder = std::fmod(step_count, steps_per_block);
  return {0, static_cast<math::Index>((step_count - remainder) / steps_per_block), remainder};
}

/// Advances states through `interval`, and measures them at each sample point. Inside a block a
/// copy is advanced, so measuring never changes a trajectory. advance(span) and measure(columns)
/// act on the current states, fork() makes a copy current, and rejoin() discards it.
template <class States>
void advance_through_samples(const KernelConfig& config, const OutputLayout& output_layout,
                             const BlockInterval& interval, States& states) {
  const int steps_per_block = config.params().macro_steps_per_block;
  math::Index completed_blocks = interval.from;
  for (const SamplePoint& sample_point : output_layout.sample_points()) {
    const auto [first, blocks, remainder] = split_into_blocks(config, sample_point.time);
    if (blocks < interval.from) continue;
    if (blocks >= interval.to)
      return states.advance(
          {completed_blocks * steps_per_block, interval.to - completed_blocks, 0});
    const bool needs_fork = remainder > 0 && &sample_point != &output_layout.sample_points().back();
    states.advance({completed_blocks * steps_per_block, blocks - completed_blocks,
                    needs_fork ? 0 : remainder});
    completed_blocks = blocks;
    if (needs_fork) {
      states.fork();
      states.advance({blocks * steps_per_block, 0, remainder});
    }
    states.measure(sample_point.columns);
    if (needs_fork) states.rejoin();
  }
}

/// Removes at most `blocks` blocks from the front of `span`, and returns them.
inline math::StepSpan take_slice(math::StepSpan& span, math::Index blocks, int steps_per_block) {
  const bool takes_all = blocks > span.block_count;
  const math::StepSpan slice{span.first_step, takes_all ? span.block_count : blocks,
                             takes_all ? span.remainder : 0};
  span = {span.first_step + slice.block_count * steps_per_block,
          span.block_count - slice.block_count, takes_all ? 0 : span.remainder};
  return slice;
}

/// Limits the length of a slice in which trajectories may finish. Termination is detected only at
/// the end of a slice, so the limit bounds the wasted steps by a quarter.
inline math::Index limit_slice_blocks(const math::StepSpan& span, math::Index blocks,
                                      int steps_per_block) {
  return std::min(blocks, 1 + span.first_step / steps_per_block / 4);
}

inline double count_span_steps(const math::StepSpan& span, int steps_per_block) {
  return static_cast<double>(span.block_count * steps_per_block) + span.remainder;
}

}  // namespace ludyn::engine
