// Runs one batch per rule, and pairs each rule's results with those of the first.
#pragma once

#include "experiments/descriptor.hpp"
#include "experiments/sweep/point_consumer.hpp"
#include "settings/sweep_rules.hpp"

namespace ludyn::experiment {

class RuleBatches {
 public:
  using MakeOutputs = std::function<engine::OutputLayout(const OutputRequest&)>;

  /// `result` has its experiment, axes and points, and receives everything else. `tolerance` is the
  /// largest integration tolerance of any rule, or 0.
  RuleBatches(std::span<const RuleSweep> rules, double tolerance, SweepResult& result);

  /// Runs the next rule's batch.
  void run_next(Experiment& experiment, const MakeOutputs& make_outputs, bool is_root);
  /// Merges the rules' metadata into the result's run.
  void finish();

 private:
  /// What pairing needs from a finished batch.
  struct PairedValues {
    std::vector<std::vector<double>> unit_values;  ///< see PointConsumer
    bool is_flow = false, is_sampled = false;
    std::vector<Criterion> criteria{};  ///< of each point; empty except for `converge`
  };

  std::int64_t count_pairs(const Experiment& experiment, const Measurements& measurements);
  /// The index in a rule's batch of the sweep's point `point`.
  std::size_t find_batch_point(std::size_t rule, std::size_t point) const;
  std::size_t find_axis_position(std::size_t axis, std::size_t point) const;
  void add_differences(std::span<const MeanQuantity> means, const PairedValues& paired,
                       std::size_t point, PointResult& point_result);
  void add_comparison_notes(std::vector<std::string>& notes) const;

  std::span<const RuleSweep> rules_;
  double tolerance_;
  SweepResult& result_;
  std::optional<std::size_t> rule_axis_;  // set in a comparison
  std::size_t rule_index_ = 0;
  std::optional<double> gap_floor_;
  std::int64_t pair_count_ = 0, unit_count_ = 0;
  PairedValues baseline_;
  bool is_sampled_ = false;
  bool has_mixed_criteria_ = false;
  std::vector<Run> runs_;
};

}  // namespace ludyn::experiment
