// Formats the results of bench and kernel as text.

#include <fmt/format.h>

#include <algorithm>

#include "bench/report.hpp"
#include "report/text_parts.hpp"

namespace ludyn::report {
namespace {

std::string describe_machine(const BenchResult& result) {
  std::string text = fmt::format("ludyn {} on {}, {}", result.version, result.cpu,
                                 format_count(result.threads, "thread"));
  for (const BenchDevice& device : result.devices) {
    if (device.backend == BackendChoice::cuda)
      text += fmt::format("; {}, driver {}", device.name, device.driver);
  }
  return text + '\n';
}

std::string format_peak_table(const BenchResult& result) {
  const auto format_rate = [](double value) { return fmt::format("{:.2e}", value); };
  std::vector<Cells> rows{
      {"peaks per second", "multiply-adds", "exponentials", "reciprocals", "bytes"}};
  for (const BenchDevice& device : result.devices) {
    for (const Peaks& peaks : device.peaks) {
      rows.push_back({fmt::format("{} {}", get_name(device.backend), get_name(peaks.precision)),
                      format_rate(peaks.multiply_adds), format_rate(peaks.exponentials),
                      format_rate(peaks.reciprocals), format_rate(device.bytes_per_second)});
    }
  }
  return format_table(rows, "");
}

Cells format_case_cells(const BenchRow& row) {
  return {row.work, row.game, std::string(get_name(row.precision)), row.unit + "/s"};
}

std::string format_throughput(const BenchRow& row) {
  if (!row.throughput) return "FAILED";
  const auto [median, low, high] = *row.throughput;
  return fmt::format("{:.2e} +- {:.0f}%", median, 100 * (high - low) / 2 / median);
}

std::string format_speed_ratio(std::optional<double> ratio) {
  if (!ratio) return "";
  return *ratio < 100 ? fmt::format("{:#.3g}", *ratio) : fmt::format("{:.0f}", *ratio);
}

/// One line per case, with a group of columns per back end.
std::string format_throughput_table(const BenchResult& result) {
  const bool has_cpu_and_gpu = result.devices.size() > 1;
  std::vector<Cells> lines{{"work", "game", "", "unit"}};
  for (const BenchDevice& device : result.devices) {
    lines[0].insert(lines[0].end(), {std::string(get_name(device.backend)), "of ceiling"});
    if (device.backend != BackendChoice::cuda) continue;
    if (has_cpu_and_gpu) lines[0].emplace_back("cuda/cpu");
    lines[0].emplace_back("compile");
  }
  for (const BenchRow& row : result.rows) {
    if (row.backend == result.devices.front().backend) lines.push_back(format_case_cells(row));
    Cells& line = lines.back();
    const auto fraction = row.compute_ceiling_fraction();
    line.insert(line.end(),
                {format_throughput(row), fraction ? fmt::format("{:.0f}%", 100 * *fraction) : ""});
    if (row.backend != BackendChoice::cuda) continue;
    if (has_cpu_and_gpu) line.push_back(format_speed_ratio(result.compute_ratio_to_cpu(row)));
    line.push_back(fmt::format("{:.3f} s", row.compile_seconds));
  }
  return format_table(lines, "");
}

}  // namespace

std::string to_text(const BenchResult& result) {
  std::string text = describe_machine(result);
  if (!result.why_no_gpu.empty()) text += fmt::format("No GPU was timed: {}.\n", result.why_no_gpu);
  text += fmt::format("\n{}\n{}\n", format_peak_table(result), format_throughput_table(result));
  for (const BenchRow& row : result.rows) {
    if (row.throughput) continue;
    text += fmt::format("{} in {}, {}, on {}: {}.\n", row.work, row.game, get_name(row.precision),
                        get_name(row.backend), row.failure);
  }
  const auto passed_count = std::ranges::count_if(
      result.rows, [](const BenchRow& row) { return row.throughput.has_value(); });
  return text + fmt::format("{} of {} runs agree with the reference, in {:.3g} s.\n", passed_count,
                            result.rows.size(), result.seconds);
}

std::string to_text(const BenchComparison& comparison) {
  std::vector<Cells> lines{{"work", "game", "", "unit", "on", "first", "second", "ratio"}};
  for (const ComparedRow& row : comparison.rows) {
    Cells& line = lines.emplace_back(format_case_cells(row.get_either_row()));
    line.insert(line.end(), {std::string(get_name(row.get_either_row().backend)),
                             row.first ? format_throughput(*row.first) : "",
                             row.second ? format_throughput(*row.second) : "",
                             format_speed_ratio(row.ratio), std::string(get_name(row.change))});
  }
  const std::string summary =
      comparison.geometric_mean
          ? fmt::format("The second runs at {} times the speed of the first, in geometric mean.",
                        format_speed_ratio(comparison.geometric_mean))
          : "No row has a throughput for the same workload in both reports.";
  return fmt::format("first:  {}second: {}\n{}\n{}\n", describe_machine(comparison.first),
                     describe_machine(comparison.second), format_table(lines, ""), summary);
}

std::string to_text(const KernelResult& result) {
  return fmt::format("{}Compiled for sm_{} in {:.3g} s.\n", result.log, result.architecture,
                     result.seconds);
}

}  // namespace ludyn::report
