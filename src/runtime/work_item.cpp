#include "runtime/work_item.hpp"

#include <ranges>

namespace ludyn::engine {

/// Copies `count` rows of each of `width` columns.
static void copy_columns(FieldView from, double* to, std::int64_t to_stride, std::int64_t width,
                         std::int64_t count) {
  for (std::int64_t c = 0; c < width; ++c)
    std::copy_n(from.first + c * from.stride, count, to + c * to_stride);
}

bool WorkItem::stores_field(const Field& field, const BatchSpec& batch) const {
  if (!is_finished()) return block > 0;
  return field.is_fetched() ||
         (field.reduction != math::ReductionKind::none && !batch.has_complete_groups(rows));
}

bool WorkItem::is_valid(const BatchSpec& batch) const {
  if (block == 0) return fields.empty() && states.empty();
  const std::vector<Field>& expected = batch.output_layout.fields();
  const auto has_expected_size = [&](const std::vector<double>& values, const Field& field) {
    return std::ssize(values) == (stores_field(field, batch) ? field.width * rows.count : 0);
  };
  if (!std::ranges::equal(fields, expected, has_expected_size)) return false;
  if (is_finished())
    return std::ssize(statistics) ==
           (batch.has_complete_groups(rows) ? batch.output_layout.width() : 0);
  return block > 0 && block <= batch.count_blocks() &&
         std::ssize(states) == batch.config.params().state.width * rows.count;
}

std::vector<FieldView> WorkItem::make_views() const {
  const auto make_view = [&](const auto& values) { return FieldView{values.data(), rows.count}; };
  return fields | std::views::transform(make_view) | std::ranges::to<std::vector>();
}

void WorkItem::copy_to(const Table& table, std::int64_t first, std::int64_t k, std::int64_t count,
                       const BatchSpec& batch) const {
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const Field& field = batch.output_layout.fields()[f];
    if (!fields[f].empty())
      copy_columns({&fields[f][k], rows.count}, table.column(field.offset) + first, table.stride(),
                   field.width, count);
  }
}

void WorkItem::copy_from(const Table& table, std::int64_t k, std::int64_t count,
                         const BatchSpec& batch) {
  fields.resize(batch.output_layout.fields().size());
  for (std::size_t f = 0; f < fields.size(); ++f) {
    const Field& field = batch.output_layout.fields()[f];
    if (!stores_field(field, batch) || field.width == 0) continue;
    fields[f].resize(field.width * rows.count);
    copy_columns({table.column(field.offset), table.stride()}, &fields[f][k], rows.count,
                 field.width, count);
  }
}

WorkItem WorkItem::slice(std::int64_t k, std::int64_t max_count) const {
  WorkItem result{rows.subrange(k, max_count), block};
  const auto slice_columns = [&](const std::vector<double>& values) {
    const std::int64_t width = std::ssize(values) / rows.count;
    std::vector<double> sliced(width * result.rows.count);
    if (width > 0)
      copy_columns({&values[k], rows.count}, sliced.data(), result.rows.count, width,
                   result.rows.count);
    return sliced;
  };
  std::ranges::transform(fields, std::back_inserter(result.fields), slice_columns);
  result.states = slice_columns(states);
  return result;
}

}  // namespace ludyn::engine
