#include "bench/checked_batch.hpp"

#include <tuple>

#include "execution/audit.hpp"

namespace ludyn::benchmark {
namespace {

using experiment::Discrepancy;
using math::OutputColumns;

constexpr std::int64_t kMaxKeptValueCount = 1 << 25;
// Every batch ends at this row, so the checked trajectories do not depend on the calibrated size.
constexpr std::int64_t kEndRow = kMaxRowCount;
constexpr engine::Range kSample{kEndRow - 2, 2};

engine::BatchResult run_rows(engine::Backend& backend, const engine::KernelConfig& config,
                             const engine::OutputLayout& output_layout, engine::Range range,
                             const Monitor& monitor) {
  engine::Progress progress(monitor);
  return engine::run_batch(backend, experiment::make_batch_spec(config, output_layout, range),
                           progress);
}

void check_last_rows_equal(const std::string& name, const Array& batch, const Array& replay) {
  const auto is_identical = [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b));
  };
  const auto last_rows = std::span(batch.values).last(replay.values.size());
  if (!std::ranges::equal(last_rows, replay.values, is_identical))
    throw RunError("'" + name + "' differs between the batch and a replay of its last rows");
}

/// Any two integrations of a long chaotic flow diverge. The reference therefore restarts each
/// segment from the back end's scores, and the strategies are compared at the segment's end.
Discrepancy compare_by_segment(engine::Backend& backend, const engine::KernelConfig& config,
                               std::size_t segment_count, const Array& final, int threads,
                               const Monitor& monitor) {
  const std::size_t action_count = config.params().total_action_count;
  const double horizon = config.spec().learning.horizon();
  std::vector<double> times(segment_count + 1, horizon);
  for (std::size_t k = 0; k < segment_count; ++k) times[k] = horizon * k / segment_count;
  engine::OutputLayout path_layout(config, times, true);
  path_layout.add_series(&OutputColumns::scores, "scores", segment_count, {action_count});
  path_layout.add_series(&OutputColumns::strategies, "path", segment_count + 1, {action_count});
  Arrays actual = run_rows(backend, config, path_layout, kSample, monitor).arrays;

  Array& starts = actual.at("scores");
  starts.shape = {kSample.count * segment_count, action_count};
  engine::RunSpec spec = config.spec();
  spec.learning.time = horizon / segment_count;
  spec.source = math::Source::scores;
  spec.given = {.points = &starts};
  spec.observer = {};
  const engine::KernelConfig segment_config(spec);
  engine::OutputLayout final_layout(segment_config, {horizon / segment_count}, true);
  final_layout.add(&OutputColumns::strategies, "final", {action_count});
  const engine::Range all_rows{0, static_cast<std::int64_t>(starts.shape.front())};
  const auto reference = experiment::open_reference(threads);
  const Array expected =
      run_rows(*reference, segment_config, final_layout, all_rows, monitor).arrays.at("final");

  Discrepancy max_discrepancy;
  Array final_strategies;
  for (std::int64_t k = 0; k < kSample.count; ++k) {
    const auto path = actual.at("path").row(k).subspan(action_count);
    for (std::size_t a = 0; a < path.size(); ++a) {
      const double difference = path[a] - expected.values[k * path.size() + a];
      const double error = std::isnan(path[a]) ? INFINITY : std::abs(difference);
      if (error > max_discrepancy.error) max_discrepancy = {error, "path", kSample.first + k};
    }
    final_strategies.append(path.last(action_count));
  }
  check_last_rows_equal("path", final, final_strategies);
  return max_discrepancy;
}

}  // namespace

double compute_error_limit(const engine::RunSpec& spec) {
  const double rounding = spec.precision == Precision::f32 ? 5e-5 : 1e-10;
  return rounding + 100 * spec.learning.tolerance.value_or(0);
}

std::int64_t CheckedBatch::get_max_trajectory_count(const PreparedWorkload& workload) {
  return kMaxKeptValueCount / workload.output_layout_with_rows->width();
}

CheckedBatch::CheckedBatch(engine::Backend& backend, const PreparedWorkload& workload,
                           std::int64_t trajectories, int threads, const Monitor& monitor)
    : range_{kEndRow - trajectories, trajectories} {
  const engine::KernelConfig& config = *workload.config;
  const engine::OutputLayout& output_layout = *workload.output_layout_with_rows;
  engine::BatchResult batch = run_rows(backend, config, output_layout, range_, monitor);
  columns_ = std::move(batch.columns);
  for (const auto& [name, replay] :
       run_rows(backend, config, output_layout, kSample, monitor).arrays)
    check_last_rows_equal(name, batch.arrays.at(name), replay);

  const engine::RunSpec& spec = config.spec();
  const double limit = compute_error_limit(spec);
  const auto check_discrepancy = [&](const Discrepancy& discrepancy) {
    error_ = std::max(error_, discrepancy.error);
    if (discrepancy.error <= limit) return;
    throw RunError(fmt::format("'{}' differs from the reference by {:.2g}, but the limit is {:.2g}",
                               discrepancy.quantity, discrepancy.error, limit));
  };
  const double horizon = spec.learning.horizon();
  const double segment_count = spec.is_flow() ? std::ceil(horizon / kSegmentDuration) : 1;
  check_discrepancy(experiment::compare_with_reference(backend, config, kSample,
                                                       horizon / segment_count, limit, monitor));
  if (segment_count > 1) {
    check_discrepancy(compare_by_segment(backend, config, static_cast<std::size_t>(segment_count),
                                         batch.arrays.at("final"), threads, monitor));
  }
}

void CheckedBatch::check_statistics(const engine::BatchResult& batch_result) const {
  const auto get_moments = [](const ColumnStatistics& column) {
    return std::tuple(column.summary.count, column.summary.sum, column.summary.squares);
  };
  for (const auto& [name, columns] : batch_result.columns) {
    if (!std::ranges::equal(columns, columns_.at(name), {}, get_moments, get_moments))
      throw RunError(fmt::format("'{}' differs between runs of the same batch", name));
  }
}

}  // namespace ludyn::benchmark
