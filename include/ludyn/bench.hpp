// The workstation benchmark, and the comparison of two of its reports. See docs/benchmark.md.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ludyn/settings.hpp"

namespace ludyn {

struct BenchOptions {
  /// `automatic` times the CPU, and the GPU if there is one.
  BackendChoice backend = BackendChoice::automatic;
  std::optional<Precision> precision{};  ///< default: both
  /// The total time budget, excluding compilation. Below 10, horizons shrink in proportion.
  double seconds = 60;
  std::optional<int> threads{};
  Monitor monitor{};
};

/// The median of repeated measurements, and their range after trimming 10% from each end.
struct Spread {
  double median = 0, low = 0, high = 0;
};

/// A device's peak rate of each operation in isolation, per second.
struct Peaks {
  Precision precision = Precision::f64;
  double multiply_adds = 0, exponentials = 0, reciprocals = 0;
};

struct BenchDevice {
  BackendChoice backend = BackendChoice::cpu;
  std::string name;
  std::string driver;           ///< of a GPU
  double bytes_per_second = 0;  ///< read and written
  std::vector<Peaks> peaks;
};

/// The roofline bound on throughput, and the resource that determines it.
struct Ceiling {
  double throughput = 0;
  std::string bound;  ///< "multiply-add", "special" or "memory"
};

/// One workload on one game, in one precision, on one back end.
struct BenchRow {
  std::string work;  ///< the workload's name, such as "ftrl+", "flow" or "recurrence"
  std::string game;
  Precision precision = Precision::f64;
  BackendChoice backend = BackendChoice::cpu;
  std::string unit;  ///< of the horizon: "steps" or "time"
  double horizon = 0;
  std::int64_t trajectories = 0;
  int repeats = 0;
  /// Units per second, over all trajectories. Empty if the row failed.
  std::optional<Spread> throughput;
  Ceiling ceiling;
  double compile_seconds = 0;
  double error = 0;  ///< the maximum difference from the reference
  double limit = 0;
  std::string failure;

  /// Whether the rows differ at most in their back ends and results.
  bool is_same_case(const BenchRow& other) const;
  std::optional<double> compute_ceiling_fraction() const;
};

struct BenchResult {
  std::string version;
  std::string cpu;
  int threads = 0;
  std::vector<BenchDevice> devices;
  std::string why_no_gpu;
  std::vector<BenchRow> rows;
  double seconds = 0;

  bool passed() const;
  /// The row of the same case on a back end, or null.
  const BenchRow* find_row(const BenchRow& pattern, BackendChoice backend) const;
  /// The ratio of a GPU row's throughput to the CPU row's, if both succeeded.
  std::optional<double> compute_ratio_to_cpu(const BenchRow& row) const;
};

BenchResult bench(const BenchOptions& options = {});

/// Reads the output of `ludyn bench --json`. Throws InputError for any other file.
BenchResult load_bench(const std::filesystem::path& path);

enum class Change { faster, slower, within_spread, other_horizon, failed, only_first, only_second };

std::string_view get_name(Change change);

/// The rows of one case and back end in two reports. Either may be absent.
struct ComparedRow {
  std::optional<BenchRow> first, second;
  std::optional<double> ratio;  ///< of the second's throughput to the first's
  Change change = Change::within_spread;

  const BenchRow& get_either_row() const { return first ? *first : *second; }
};

struct BenchComparison {
  BenchResult first, second;
  std::vector<ComparedRow> rows;
  std::optional<double> geometric_mean;  ///< of the ratios
};

BenchComparison compare(const BenchResult& first, const BenchResult& second);

}  // namespace ludyn
