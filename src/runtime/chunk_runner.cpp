#include "runtime/chunk_runner.hpp"

#include <ranges>

#include "ludyn/math/game/cases.hpp"

namespace ludyn::engine {
namespace {

// Padding lanes repeat the chunk's last trajectory.
void fill_inputs(const BatchSpec& batch, Range chunk, Table& table) {
  const math::CaseParams& cases = batch.config.params().cases;
  const std::int64_t first = batch.config.spec().given.first;
  for (const Input& input : batch.output_layout.inputs()) {
    const auto rows_per_case = static_cast<std::int64_t>(input.rows->shape[0]) / input.case_count;
    for (std::int64_t k = 0; k < round_up(chunk.count, kMaxLaneCount); ++k) {
      const math::TrajectoryId id =
          math::identify_trajectory(cases, chunk[std::min(k, chunk.count - 1)]);
      const auto row =
          input.rows->row((id.point * cases.games + id.game) % input.case_count * rows_per_case +
                          (rows_per_case == 1 ? 0 : id.trajectory - first));
      for (int a = 0; a < std::ssize(row); ++a) table.column(input.offset + a)[k] = row[a];
    }
  }
}

}  // namespace

std::int64_t BatchSpec::select_capacity(const Backend& backend) const {
  const std::int64_t requested =
      std::min(chunk.value_or(range.count), backend.select_chunk_size(config, output_layout));
  return std::min(round_up(std::max<std::int64_t>(requested, 1), math::kGroupSize), range.count);
}

math::Index BatchSpec::count_blocks() const {
  return split_into_blocks(config, output_layout.sample_points().back().time).block_count;
}

bool BatchSpec::has_complete_groups(Range rows) const {
  const std::int64_t end = get_row_offset(rows) + rows.count;
  return get_row_offset(rows) % math::kGroupSize == 0 &&
         (end % math::kGroupSize == 0 || end == range.count);
}

ChunkRunner::ChunkRunner(Backend& backend, const BatchSpec& batch, std::int64_t capacity)
    : batch_(batch),
      capacity_(capacity),
      table_(batch.output_layout.width(), compute_table_stride(capacity)),
      runner_(backend.prepare(batch.config, batch.output_layout, capacity)) {}

void ChunkRunner::run(Range chunk, std::span<ColumnStatistics> statistics, Progress& progress,
                      const BlockInterval& interval) {
  if (interval.from == 0) fill_inputs(batch_, chunk, table_);
  runner_->run(chunk, table_, statistics, progress, interval);
}

Runner::Fetch ChunkRunner::run_deferred(Range chunk, std::span<ColumnStatistics> statistics,
                                        Progress& progress) {
  fill_inputs(batch_, chunk, table_);
  return runner_->run_deferred(chunk, table_, statistics, progress);
}

std::vector<FieldView> make_field_views(const Table& table, const OutputLayout& output_layout) {
  const auto make_view = [&](const Field& field) {
    return FieldView{table.column(field.offset), table.stride()};
  };
  return {std::from_range, output_layout.fields() | std::views::transform(make_view)};
}

std::vector<ColumnStatistics> make_empty_statistics(const OutputLayout& output_layout) {
  std::vector<ColumnStatistics> statistics(output_layout.width());
  for (const Field& field : output_layout.fields()) {
    for (int c = 0; c < field.width; ++c) statistics[field.offset + c].reduction = field.reduction;
  }
  return statistics;
}

}  // namespace ludyn::engine
