// The benchmark's workloads: the main kinds on a small, a medium and a large game, and the other
// kinds on a small game.
#pragma once

#include <string>
#include <vector>

#include "execution/experiment.hpp"

namespace ludyn::benchmark {

/// The duration, eta x steps for a discrete rule, over which two correct computations of a
/// trajectory stay close.
inline constexpr double kSegmentDuration = 10;

/// The upper bound on a batch's row indices.
inline constexpr std::int64_t kMaxRowCount = 1 << 24;

struct Workload {
  std::string name;
  std::string game;
  double horizon = 0;
};

/// Returns every workload, with its standard horizon multiplied by `scale`.
std::vector<Workload> list_workloads(double scale);

/// A workload, prepared in the same way as by its command.
struct PreparedWorkload {
  PreparedWorkload(const Workload& workload, Precision precision);

  std::unique_ptr<experiment::Experiment> experiment;
  std::optional<engine::KernelConfig> config;
  /// The command's outputs, without and with their rows.
  std::optional<engine::OutputLayout> output_layout, output_layout_with_rows;
};

}  // namespace ludyn::benchmark
