#include "reducer.hpp"

#include <algorithm>

namespace ludyn::cuda {
namespace {

int count_groups(std::int64_t row_count) {
  return static_cast<int>((row_count + math::kGroupSize - 1) / math::kGroupSize);
}

}  // namespace

Reducer::Reducer(const engine::OutputLayout& output_layout, std::int64_t capacity) {
  for (const engine::Field& field : output_layout.fields()) {
    for (int c = 0; field.reduction != math::ReductionKind::none && c < field.width; ++c) {
      columns_.push_back({field.offset + c, field.reduction});
    }
  }
  const auto unbinned =
      std::ranges::stable_partition(columns_, math::has_histogram, &ReducedColumn::kind);
  histogram_count_ = static_cast<int>(columns_.size() - unbinned.size());
  device_columns_ = Buffer<ReducedColumn>(columns_.size());
  device_columns_.upload(columns_.data(), columns_.size());
  summaries_ = Buffer<math::Summary>(columns_.size() * count_groups(capacity));
  const std::size_t key_count = capacity * std::min(histogram_count_, kMaxBatchColumns);
  keys_ = Buffer<math::Bits32>(key_count);
  sorted_keys_ = Buffer<math::Bits32>(key_count);
  counts_ = Buffer<int>(key_count);
}

std::int64_t Reducer::bytes_per_trajectory(const engine::OutputLayout& output_layout) {
  // Keys, sorted keys, counts and the sort's workspace; then the summaries.
  return std::int64_t{5 * sizeof(math::Bits32)} *
             std::min(output_layout.width(), kMaxBatchColumns) +
         output_layout.width() / 16 + 1;
}

void Reducer::reduce(const Chunk& chunk, std::span<ColumnStatistics> statistics) {
  add_summaries(chunk, statistics);
  for (int first = 0; first < histogram_count_; first += kMaxBatchColumns) {
    add_histograms(chunk, first, std::min(kMaxBatchColumns, histogram_count_ - first), statistics);
  }
}

void Reducer::add_summaries(const Chunk& chunk, std::span<ColumnStatistics> statistics) {
  const int group_count = count_groups(chunk.count);
  check(summarize_groups(chunk, device_columns_.data(), static_cast<int>(columns_.size()),
                         group_count, summaries_.data()),
        "launch the summary kernel");
  const std::vector<math::Summary> summaries = summaries_.download(columns_.size() * group_count);
  for (std::size_t k = 0; k < summaries.size(); ++k) {
    statistics[columns_[k / group_count].index].groups.push_back(summaries[k]);
  }
}

template <class Algorithm>
void Reducer::run_with_workspace(const char* action, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), action);
  if (bytes > workspace_.size()) workspace_ = Buffer<char>(bytes);
  check(algorithm(workspace_.data(), bytes), action);
}

void Reducer::add_histograms(const Chunk& chunk, int first_column, int column_count,
                             std::span<ColumnStatistics> statistics) {
  run_with_workspace("count histogram bins", [&](void* workspace, std::size_t& bytes) {
    return count_bins(workspace, bytes, chunk, device_columns_.data() + first_column, column_count,
                      {keys_.data(), sorted_keys_.data(), counts_.data(), output_count_.data()});
  });
  const int key_count = output_count_.download(1).front();
  const std::vector<math::Bits32> keys = keys_.download(key_count);
  const std::vector<int> counts = counts_.download(key_count);
  for (int k = 0; k < key_count && keys[k] != kNonFiniteKey; ++k) {
    const ReducedColumn& column = columns_[first_column + (keys[k] >> math::kBinBits)];
    statistics[column.index].histogram.add(keys[k] % (1U << math::kBinBits), counts[k]);
  }
}

int Reducer::list_unfinished_rows(const Chunk& chunk, int finished_column, int* rows) {
  run_with_workspace("list unfinished trajectories", [&](void* workspace, std::size_t& bytes) {
    return select_unfinished_rows(workspace, bytes, chunk, finished_column, rows,
                                  output_count_.data());
  });
  return output_count_.download(1).front();
}

}  // namespace ludyn::cuda
