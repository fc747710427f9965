#include "experiments/section/crossings.hpp"

#include "runtime/result_capacity.hpp"
#include "support/memory_limit.hpp"
#include "support/spill.hpp"

namespace ludyn::experiment {

CrossingStore::CrossingStore(std::int64_t trajectory_count, std::int64_t limit, int action_count,
                             const Storage& storage)
    : trajectory_count_(trajectory_count),
      action_count_(action_count),
      output_directory_(storage.directory),
      crossings_{{0, 1UL + action_count}, {}} {
  if (storage.directory && compute_padded_bytes(limit) > storage.max_bytes_in_memory)
    crossings_.spill = create_spill(*storage.directory);
}

double CrossingStore::compute_padded_bytes(std::int64_t crossing_count) const {
  return static_cast<double>(trajectory_count_) * static_cast<double>(crossing_count) *
         (1 + action_count_) * sizeof(double);
}

void CrossingStore::consume_rows(std::span<const engine::FieldView> fields,
                                 std::int64_t row_count) {
  const engine::FieldView &counts = fields[0], &times = fields[1], &points = fields[2];
  std::vector<double> values;
  for (std::int64_t row = 0; row < row_count; ++row) {
    const auto count = static_cast<int>(counts(row));
    max_crossing_count_ = std::max<std::int64_t>(max_crossing_count_, count);
    for (int c = 0; c < count; ++c) {
      values.push_back(times(row, c));
      for (int a = 0; a < action_count_; ++a) values.push_back(points(row, c * action_count_ + a));
    }
  }
  // Padding needs a second copy in memory.
  if (!crossings_.spill)
    require_memory(2 * compute_padded_bytes(max_crossing_count_), "the crossings",
                   "write them to disk with --out, or reduce --crossings");
  // When spilled, the disk holds three copies: unpadded, padded, and in the archive.
  if (output_directory_) {
    const double padded_bytes = compute_padded_bytes(max_crossing_count_);
    engine::require_disk_space(
        *output_directory_,
        crossings_.spill
            ? 3 * padded_bytes - static_cast<double>(crossings_.size() * sizeof(double))
            : padded_bytes,
        "or reduce --crossings");
  }
  crossings_.append(values);
}

void CrossingStore::serialize(BinarySerializer& serializer) {
  auto size = static_cast<std::int64_t>(crossings_.size());
  serializer(max_crossing_count_, size);
  serialize_array_prefix(serializer, size, crossings_);
}

Array CrossingStore::make_padded_array(const Array& counts, std::size_t first,
                                       std::vector<std::size_t> shape) const {
  const std::size_t width = shape.empty() ? 1 : shape.front();
  shape.insert(shape.begin(),
               {counts.shape.front(), static_cast<std::size_t>(max_crossing_count_)});
  RowReader count_reader(counts);
  RowReader crossings(crossings_);
  return make_rows(crossings_, shape, [&](std::span<double> row) {
    auto next = row.begin();
    for (auto remaining = static_cast<std::int64_t>(count_reader.read_row()[0]); remaining > 0;
         --remaining)
      next = std::ranges::copy(crossings.read_row().subspan(first, width), next).out;
    std::fill(next, row.end(), math::not_a_number());
  });
}

void CrossingStore::add_arrays(Arrays& arrays) const {
  const Array& counts = arrays.at("crossings");
  arrays["times"] = make_padded_array(counts, 0, {});
  arrays["points"] = make_padded_array(counts, 1, {static_cast<std::size_t>(action_count_)});
}

}  // namespace ludyn::experiment
