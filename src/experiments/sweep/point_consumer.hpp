// Estimates each point of a sweep as its rows arrive.
#pragma once

#include "experiments/sweep/measurements.hpp"

namespace ludyn::experiment {

/// A unit is a game of a population, or a trajectory of a single game.
class PointConsumer : public engine::RowConsumer {
 public:
  /// Registers itself as the consumer of `output_layout`. At each point, it keeps the paired
  /// quantities of the first `kept_unit_count` units.
  PointConsumer(Experiment& experiment, Measurements& measurements, std::int64_t kept_unit_count,
                engine::OutputLayout& output_layout);

  void consume_rows(std::span<const engine::FieldView> fields, std::int64_t row_count) override;
  void serialize(BinarySerializer& serializer) override;
  int get_state_version() const override { return 1; }

  std::vector<PointResult> results;  ///< of the finished points
  /// [column of the mean quantities][point, unit]; empty for a column that is not paired.
  std::vector<std::vector<double>> unit_values;

 private:
  struct ColumnSums {
    double unit_sum = 0, unit_row_count = 0;  ///< of the current unit's finite values
    math::Summary units;                      ///< of the current point's finished units
  };

  void begin_point();
  void consume_column(const MeanQuantity& mean, std::size_t index, std::span<const double> values);
  void finish_point();
  std::size_t find_field_index(const std::string& name) const;

  Measurements& measurements_;
  Statistics statistics_;
  bool is_population_;
  std::int64_t point_count_, rows_per_point_, rows_per_unit_, kept_unit_count_;
  std::vector<std::string> field_names_;  // in the order of the output layout
  std::int64_t row_in_point_ = 0;
  std::vector<ColumnSums> sums_;
};

}  // namespace ludyn::experiment
