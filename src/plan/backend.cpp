#include "plan/backend.hpp"

#include "support/parallel.hpp"

namespace ludyn::engine {

void reduce_table(Summarizer summarize, const Table& table, std::int64_t count,
                  std::span<ColumnStatistics> statistics, int thread_count) {
  const int workers = count < math::kGroupSize ? 1 : thread_count;
  parallel_for(std::ssize(statistics), workers, [&](std::int64_t column, int) {
    ColumnStatistics& column_statistics = statistics[column];
    if (column_statistics.reduction == math::ReductionKind::none) return;
    const double* values = table.column(column);
    for (std::int64_t first = 0; first < count; first += math::kGroupSize) {
      const auto size = static_cast<int>(std::min<std::int64_t>(math::kGroupSize, count - first));
      column_statistics.groups.push_back(
          summarize(values + first, size, column_statistics.reduction));
    }
    if (has_histogram(column_statistics.reduction))
      column_statistics.histogram.add({values, values + count}, column_statistics.reduction);
  });
}

}  // namespace ludyn::engine
