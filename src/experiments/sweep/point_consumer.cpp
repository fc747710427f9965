#include "experiments/sweep/point_consumer.hpp"

namespace ludyn::experiment {

PointConsumer::PointConsumer(Experiment& experiment, Measurements& measurements,
                             std::int64_t kept_unit_count, engine::OutputLayout& output_layout)
    : measurements_(measurements),
      statistics_(experiment.estimates().statistics()),
      is_population_(experiment.games().size() > 1),
      point_count_(experiment.spec().point_count()),
      rows_per_point_(experiment.rows().count / point_count_),
      rows_per_unit_(is_population_ ? *experiment.batch().trajectories : 1),
      kept_unit_count_(kept_unit_count) {
  for (const engine::Field& field : output_layout.fields()) {
    if (std::ranges::contains(measurements.means, field.name, &MeanQuantity::field) ||
        (measurements.curves &&
         std::ranges::contains(measurements.curves->field_names(), field.name)))
      field_names_.push_back(field.name);
  }
  output_layout.set_consumer(field_names_, *this);
  for (const MeanQuantity& mean : measurements.means) {
    for (int k = 0; k < mean.count_columns(); ++k) {
      unit_values.emplace_back().reserve(
          mean.pairing == Pairing::none ? 0 : point_count_ * kept_unit_count);
    }
  }
  begin_point();
}

std::size_t PointConsumer::find_field_index(const std::string& name) const {
  return std::ranges::find(field_names_, name) - field_names_.begin();
}

void PointConsumer::begin_point() {
  row_in_point_ = 0;
  sums_.assign(unit_values.size(), {});
  if (measurements_.curves)
    measurements_.curves->begin_point(std::min(std::ssize(results), point_count_ - 1));
}

void PointConsumer::consume_rows(std::span<const engine::FieldView> fields,
                                 std::int64_t row_count) {
  for (std::int64_t first = 0; first < row_count;) {
    const std::int64_t count = std::min(row_count - first, rows_per_point_ - row_in_point_);
    const auto get_view = [&](const std::string& name) {
      const engine::FieldView& field = fields[find_field_index(name)];
      return engine::FieldView{field.first + first, field.stride};
    };
    std::size_t index = 0;
    for (const MeanQuantity& mean : measurements_.means) {
      const engine::FieldView field = get_view(mean.field);
      for (int k = mean.first_column; k < mean.first_column + mean.count_columns(); ++k)
        consume_column(mean, index++, std::span(field.first + k * field.stride, count));
    }
    if (const auto& curves = measurements_.curves) {
      const std::vector views(std::from_range,
                              curves->field_names() | std::views::transform(get_view));
      curves->consume_rows(views, count);
    }
    first += count;
    row_in_point_ += count;
    if (row_in_point_ == rows_per_point_) finish_point();
  }
}

void PointConsumer::consume_column(const MeanQuantity& mean, std::size_t index,
                                   std::span<const double> values) {
  ColumnSums& sums = sums_[index];
  const std::int64_t kept_row_count =
      mean.pairing == Pairing::none ? 0 : kept_unit_count_ * rows_per_unit_;
  std::int64_t row = row_in_point_;
  for (const double raw_value : values) {
    if (const double value = mean.transform(raw_value); std::isfinite(value)) {
      sums.unit_sum += value;
      ++sums.unit_row_count;
    }
    if (++row % rows_per_unit_ != 0) continue;
    const double unit_mean = sums.unit_sum / sums.unit_row_count;
    if (row <= kept_row_count) unit_values[index].push_back(unit_mean);
    if (sums.unit_row_count > 0) sums.units = merge(sums.units, math::summarize_value(unit_mean));
    sums.unit_sum = sums.unit_row_count = 0;
  }
}

void PointConsumer::finish_point() {
  PointResult& result = results.emplace_back();
  auto sums = sums_.begin();
  for (const MeanQuantity& mean : measurements_.means) {
    std::vector<Estimate> estimates;
    for (int k = 0; k < mean.count_columns(); ++k, ++sums) {
      estimates.push_back(is_population_
                              ? estimate_over_games(sums->units, mean.kind, mean.range)
                              : statistics_.estimate(sums->units, mean.kind, mean.range));
    }
    result.quantities.push_back({mean.name, std::move(estimates), mean.labels});
  }
  if (measurements_.curves) measurements_.curves->finish_point(result);
  begin_point();
}

void PointConsumer::serialize(BinarySerializer& serializer) {
  serializer(results);
  if (serializer.is_reading()) begin_point();
  serializer(row_in_point_);
  BinarySerializer::require(std::ssize(results) <= point_count_ && row_in_point_ >= 0 &&
                            row_in_point_ < rows_per_point_);
  serializer.serialize_span(std::span(sums_));
  for (std::vector<double>& values : unit_values) serializer(values);
  if (measurements_.curves) measurements_.curves->serialize(serializer);
}

}  // namespace ludyn::experiment
