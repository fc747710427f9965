// What a comparison, or a sweep for `rates`, measures in each experiment.
#pragma once

#include <functional>

#include "experiments/sweep/curve_estimator.hpp"

namespace ludyn::experiment {

enum class Pairing {
  none,
  always,
  same_time_unit  ///< not between a flow and a discrete rule
};

/// The mean of transform(value) over the trajectories, for consecutive columns of one field.
struct MeanQuantity {
  std::string name, field;
  EstimateKind kind;
  ValueRange range;  ///< finite if the quantity is paired
  Pairing pairing = Pairing::none;
  Labels labels{};
  int first_column = 0;
  std::function<double(double)> transform = std::identity{};

  int count_columns() const { return std::max(static_cast<int>(labels.size()), 1); }
};

struct Measurements {
  std::vector<MeanQuantity> means;
  std::unique_ptr<CurveEstimator> curves{};
  bool uses_gap_floor = false;
};

/// `experiment_name` is simulate, converge, recurrence or rates. Before its logarithm is taken, a
/// gap is raised to `gap_floor`.
Measurements make_measurements(std::string_view experiment_name, Experiment& experiment,
                               const engine::KernelConfig& config,
                               const engine::OutputLayout& output_layout, double gap_floor);

}  // namespace ludyn::experiment
