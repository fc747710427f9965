// Quantities derived from one benchmark report, and the comparison of two.

#include <algorithm>
#include <array>
#include <cmath>

#include "ludyn/bench.hpp"

namespace ludyn {
namespace {

ComparedRow compare_rows(const BenchRow& first, const BenchRow* second) {
  if (second == nullptr) return {first, {}, {}, Change::only_first};
  if (!first.throughput || !second->throughput) return {first, *second, {}, Change::failed};
  // Fixed costs are a larger fraction of a shorter run, so the throughputs are not comparable.
  if (first.horizon != second->horizon) return {first, *second, {}, Change::other_horizon};
  const Spread& a = *first.throughput;
  const Spread& b = *second->throughput;
  Change change = Change::within_spread;
  if (b.low > a.high) change = Change::faster;
  if (b.high < a.low) change = Change::slower;
  return {first, *second, b.median / a.median, change};
}

}  // namespace

bool BenchRow::is_same_case(const BenchRow& other) const {
  return work == other.work && game == other.game && precision == other.precision;
}

std::optional<double> BenchRow::compute_ceiling_fraction() const {
  if (!throughput) return std::nullopt;
  return throughput->median / ceiling.throughput;
}

bool BenchResult::passed() const {
  return std::ranges::all_of(rows, [](const BenchRow& row) { return row.throughput.has_value(); });
}

const BenchRow* BenchResult::find_row(const BenchRow& pattern, BackendChoice backend) const {
  const auto found = std::ranges::find_if(rows, [&](const BenchRow& row) {
    return row.backend == backend && row.is_same_case(pattern);
  });
  return found == rows.end() ? nullptr : &*found;
}

std::optional<double> BenchResult::compute_ratio_to_cpu(const BenchRow& row) const {
  const BenchRow* cpu_row = find_row(row, BackendChoice::cpu);
  if (row.backend == BackendChoice::cpu || cpu_row == nullptr) return std::nullopt;
  return compare_rows(*cpu_row, &row).ratio;
}

std::string_view get_name(Change change) {
  return std::array{"faster",
                    "slower",
                    "within the spread",
                    "different horizons",
                    "failed",
                    "only in the first",
                    "only in the second"}[static_cast<int>(change)];
}

BenchComparison compare(const BenchResult& first, const BenchResult& second) {
  BenchComparison comparison{first, second, {}, {}};
  double log_ratio_sum = 0;
  int ratio_count = 0;
  for (const BenchRow& row : first.rows) {
    comparison.rows.push_back(compare_rows(row, second.find_row(row, row.backend)));
    if (const auto ratio = comparison.rows.back().ratio) {
      log_ratio_sum += std::log(*ratio);
      ++ratio_count;
    }
  }
  for (const BenchRow& row : second.rows) {
    if (first.find_row(row, row.backend) == nullptr)
      comparison.rows.push_back({{}, row, {}, Change::only_second});
  }
  if (ratio_count > 0) comparison.geometric_mean = std::exp(log_ratio_sum / ratio_count);
  return comparison;
}

}  // namespace ludyn
