#include "runtime/result_accumulator.hpp"

#include <iterator>
#include <ranges>

#include "runtime/result_capacity.hpp"
#include "settings/written_rules.hpp"
#include "support/parallel.hpp"
#include "support/spill.hpp"

namespace ludyn::engine {
namespace {

constexpr std::int64_t kValuesPerBlock = 4096;

void check_strategies(const KernelConfig& config, const FieldView& failure_times, Range rows) {
  const RunSpec& spec = config.spec();
  for (std::int64_t k = 0; k < rows.count; ++k) {
    if (std::isnan(failure_times(k))) continue;
    throw RunError(
        fmt::format("under the rule {}, the strategy of {} turned non-finite or left the simplex "
                    "at {} {:.15g}{}; "
                    "check the rule's formulas and parameters",
                    get_dynamics_name(spec.learning), format_row_name(config, rows[k]),
                    spec.is_flow() ? "the step that ended at time" : "step", failure_times(k),
                    spec.is_flow() ? ", or the flow is too stiff there" : ""));
  }
}

void check_finite(const RunSpec& spec, const math::Summary& finite) {
  if (finite.sum == finite.count) return;
  if (spec.is_written()) {
    throw RunError(fmt::format(
        "under the rule {}, {:.0f} of the first {:.0f} trajectories have a state that is NaN, or a "
        "regret or a tangent that overflowed; check the rule's formulas and parameters",
        get_dynamics_name(spec.learning), finite.count - finite.sum, finite.count));
  }
  throw RunError(fmt::format(
      "{:.0f} of the first {:.0f} trajectories turned non-finite, because their scores or regrets "
      "overflowed; use {}smaller payoffs{}",
      finite.count - finite.sum, finite.count, spec.is_flow() ? "" : "a smaller --eta or ",
      spec.precision == Precision::f32 ? ", or --precision f64" : ""));
}

/// Transposes columns into rows, in blocks that fit in the cache.
void append_transposed(const FieldView& columns, int width, std::int64_t count, Array& array) {
  const std::int64_t rows_per_block =
      std::max<std::int64_t>(8, kValuesPerBlock / std::max(width, 1));
  std::vector<double> block;
  for (std::int64_t first = 0; first < count; first += rows_per_block) {
    const std::int64_t rows = std::min(rows_per_block, count - first);
    block.resize(rows * width);
    for (int c = 0; c < width; ++c) {
      for (std::int64_t k = 0; k < rows; ++k) block[k * width + c] = columns(first + k, c);
    }
    array.append(block);
  }
}

/// A scalar reduction, for groups that are too short for SIMD.
struct ShortGroup {
  std::span<const double> values;

  template <class Function>
  double sum(const Function& f) const {
    return std::ranges::fold_left(values | std::views::transform(f), 0.0, std::plus{});
  }
  template <class Function>
  double max(const Function& f) const {
    double maximum = -math::infinity();
    for (const double value : values) maximum = std::max(maximum, f(value));
    return maximum;
  }
};

/// Merges `values`, which start at row `first`, into `column.partial_case`. Calls
/// finish(k, summary) when the k-th segment of `length` rows is complete.
template <class Finish>
void summarize_segments(Summarizer summarize, std::span<const double> values, std::int64_t first,
                        std::int64_t length, ColumnStatistics& column, const Finish& finish) {
  constexpr std::int64_t kMinSimdGroupSize = 48;
  std::int64_t segment = first / length;
  for (std::int64_t row = first, end = first + std::ssize(values); row < end;) {
    const std::int64_t next =
        std::min({(segment + 1) * length, round_up(row + 1, math::kGroupSize), end});
    const auto group = values.subspan(row - first, next - row);
    const auto size = static_cast<int>(group.size());
    column.partial_case = merge(column.partial_case,
                                size < kMinSimdGroupSize
                                    ? math::summarize<double>(ShortGroup{group}, column.reduction)
                                    : summarize(group.data(), size, column.reduction));
    row = next;
    if (row == (segment + 1) * length) finish(segment++, std::exchange(column.partial_case, {}));
  }
}

void accumulate_column(const BatchSpec& batch, std::span<const double> values, std::int64_t first,
                       ColumnStatistics& column) {
  const math::CaseParams& cases = batch.config.params().cases;
  const bool keep_each = batch.output_layout.keeps_case_results();
  column.by_point.resize(cases.points);
  const auto finish_game = [&](std::int64_t k, const math::Summary& s) {
    if (keep_each) column.by_case.push_back(s);
    math::Summary& point = column.by_point[cases.points == 1 ? 0 : k / cases.games];
    if (s.count != 0) point = merge(point, math::summarize_value(s.sum / s.count));
  };
  const auto finish_point = [&](std::int64_t k, const math::Summary& s) { column.by_point[k] = s; };
  // With one trajectory per game, each value is already a per-game mean.
  if (cases.trajectories == 1 && !keep_each) {
    summarize_segments(batch.summarize, values, first, cases.games, column, finish_point);
  } else {
    summarize_segments(batch.summarize, values, first, cases.trajectories, column, finish_game);
  }
}

}  // namespace

ResultAccumulator::ResultAccumulator(const BatchSpec& batch, int thread_count,
                                     const Storage& storage)
    : batch_(batch),
      thread_count_(thread_count),
      statistics_(make_empty_statistics(batch.output_layout)) {
  for (const Field& field : batch.output_layout.fields()) {
    if (!field.keeps_rows) continue;
    Array& array = arrays_[field.name];
    array.shape = field.shape;
    array.shape.insert(array.shape.begin(), batch.range.count);
    if (should_spill(batch, storage)) {
      array.spill = create_spill(*storage.directory);
    } else {
      array.values.reserve(batch.range.count * field.width);
    }
  }
}

void ResultAccumulator::merge_statistics(std::span<const ColumnStatistics> subsequent) {
  for (std::size_t c = 0; c < subsequent.size(); ++c)
    statistics_[c].merge_statistics(subsequent[c]);
}

void ResultAccumulator::append_rows(std::span<const FieldView> fields, Range rows) {
  const OutputLayout& output_layout = batch_.output_layout;
  for (ColumnStatistics& column : statistics_) column.merge_groups();
  std::vector<FieldView> consumed;
  for (std::size_t k = 0; k < fields.size(); ++k) {
    const Field& field = output_layout.fields()[k];
    if (field.name == kFinite) {
      if (batch_.config.written()) check_strategies(batch_.config, fields[k + 1], rows);
      check_finite(batch_.config.spec(), statistics_[field.offset].summary);
    }
    if (field.is_consumed) consumed.push_back(fields[k]);
  }
  accumulate_cases(fields, rows);
  if (auto* consumer = output_layout.consumer()) consumer->consume_rows(consumed, rows.count);
  store_rows(fields, rows.count);
  completed_row_count_ += rows.count;
}

// Partial sums end at fixed row groups, so the result is independent of the chunk size.
void ResultAccumulator::accumulate_cases(std::span<const FieldView> fields, Range rows) {
  std::vector<std::pair<const double*, ColumnStatistics*>> columns;
  for (std::size_t k = 0; k < fields.size(); ++k) {
    const Field& field = batch_.output_layout.fields()[k];
    for (int c = 0; field.by_case && c < field.width; ++c)
      columns.emplace_back(fields[k].first + c * fields[k].stride, &statistics_[field.offset + c]);
  }
  const int worker_count = rows.count < math::kGroupSize ? 1 : thread_count_;
  parallel_for(std::ssize(columns), worker_count, [&](std::int64_t k, int) {
    const std::span<const double> values(columns[k].first, rows.count);
    accumulate_column(batch_, values, rows.first, *columns[k].second);
  });
}

void ResultAccumulator::store_rows(std::span<const FieldView> fields, std::int64_t count) {
  constexpr std::int64_t kMinParallelValueCount = 1 << 16;
  const bool is_large =
      !arrays_.empty() && count * batch_.output_layout.width() > kMinParallelValueCount;
  parallel_for(std::ssize(fields), is_large ? thread_count_ : 1, [&](std::int64_t k, int) {
    const Field& field = batch_.output_layout.fields()[k];
    if (field.keeps_rows) append_transposed(fields[k], field.width, count, arrays_.at(field.name));
  });
}

void ResultAccumulator::serialize(BinarySerializer& serializer) {
  serializer(completed_row_count_);
  BinarySerializer::require(completed_row_count_ >= 0 && completed_row_count_ <= batch_.range.count,
                            "the completed row count is out of range");
  for (ColumnStatistics& column : statistics_) serializer(column);
  for (const Field& field : batch_.output_layout.fields()) {
    const std::int64_t count = completed_row_count_ * field.width;
    if (field.keeps_rows) serialize_array_prefix(serializer, count, arrays_.at(field.name));
  }
  if (auto* consumer = batch_.output_layout.consumer()) consumer->serialize(serializer);
}

BatchResult ResultAccumulator::take_results() {
  BatchResult result{std::move(arrays_), {}};
  for (const Field& field : batch_.output_layout.fields()) {
    const auto first = std::make_move_iterator(statistics_.begin() + field.offset);
    result.columns[field.name].assign(first, first + field.width);
  }
  return result;
}

}  // namespace ludyn::engine
