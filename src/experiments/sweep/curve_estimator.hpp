// The curves at each point of a sweep, which need that point's own histograms.
#pragma once

#include <memory>
#include <ranges>

#include "execution/experiment.hpp"
#include "experiments/sweep/point_result.hpp"

namespace ludyn::experiment {

/// Consumes the rows of one point at a time.
class CurveEstimator : public engine::RowConsumer {
 public:
  /// `field_names` are in the order of the output layout.
  CurveEstimator(const engine::OutputLayout& output_layout, std::vector<std::string> field_names);

  const std::vector<std::string>& field_names() const { return field_names_; }
  void consume_rows(std::span<const engine::FieldView> fields, std::int64_t row_count) override;
  void serialize(BinarySerializer& serializer) override;

  /// Discards the consumed rows.
  virtual void begin_point(std::int64_t point);
  virtual void finish_point(PointResult& result) const = 0;

 protected:
  /// Each column's histogram, and its count, sum and extremes.
  std::span<const ColumnStatistics> get_columns(std::size_t field) const { return columns_[field]; }

 private:
  std::vector<std::string> field_names_;
  std::vector<std::vector<ColumnStatistics>> columns_;
};

/// The quantiles of the gaps over time, their final medians, and the fitted laws.
std::unique_ptr<CurveEstimator> make_gap_estimator(Experiment& experiment,
                                                   const engine::KernelConfig& config,
                                                   const engine::OutputLayout& output_layout);

/// The survival curve of each column of `time_field`. If `selection_field` is given, each curve is
/// among the trajectories for which that field's column is 1.
std::unique_ptr<CurveEstimator> make_survival_estimator(Experiment& experiment,
                                                        const engine::OutputLayout& output_layout,
                                                        const std::string& time_field,
                                                        const std::string& selection_field = "");

/// Returns the layout's field of this name, which must exist.
inline const engine::Field& get_field(const engine::OutputLayout& output_layout,
                                      const std::string& name) {
  return *std::ranges::find(output_layout.fields(), name, &engine::Field::name);
}

}  // namespace ludyn::experiment
