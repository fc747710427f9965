#include "experiments/sweep/point_result.hpp"

#include <utility>

namespace ludyn::experiment {
namespace {

/// Returns the element of `columns` with this name, and appends make_column() if there is none.
template <class Column, class Make>
Column& find_or_add_column(std::vector<Column>& columns, const std::string& name,
                           const Make& make_column) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  return found != columns.end() ? *found : columns.emplace_back(make_column());
}

Array make_missing_rows(std::size_t row_count, std::vector<std::size_t> row_shape) {
  row_shape.insert(row_shape.begin(), row_count);
  const std::size_t size = std::ranges::fold_left(row_shape, 1UZ, std::multiplies{});
  return {std::move(row_shape), std::vector<double>(size, NAN)};
}

void write_array_row(std::span<const double> values, std::size_t index, Array& array) {
  std::ranges::copy(values, array.values.data() + index * array.row(0).size());
}

void store_curve(const PointResult::Curve& curve, std::size_t index, SweepResult& result) {
  Array& array = result.curves[curve.name];
  if (array.shape.empty() || array.shape[1] < curve.shape[0]) {
    const Array shorter =
        std::exchange(array, make_missing_rows(result.points.shape[0], curve.shape));
    for (std::size_t row = 0; !shorter.shape.empty() && row < shorter.shape[0]; ++row)
      write_array_row(shorter.row(row), row, array);
  }
  write_array_row(curve.values, index, array);
}

}  // namespace

void store_point(const PointResult& point, std::size_t index, SweepResult& result) {
  const std::size_t point_count = result.points.shape[0];
  for (const auto& [name, estimates, labels] : point.quantities) {
    Breakdown& column = find_or_add_column(result.run.breakdown, name, [&] {
      return Breakdown{name, labels,
                       labels.empty() ? make_missing_rows(point_count, {3})
                                      : make_missing_rows(point_count, {labels.size(), 3})};
    });
    require(column.labels == labels,
            "a rule observes {}, which is also a column of the comparison; rename it", name);
    std::vector<double> values;
    for (const Estimate& e : estimates) values.insert(values.end(), {e.estimate, e.low, e.high});
    write_array_row(values, index, column.estimates);
  }
  for (const PointResult::Curve& curve : point.curves) store_curve(curve, index, result);
  for (const auto& [name, value] : point.categories) {
    find_or_add_column(result.categories, name, [&] {
      return CategoricalColumn{name, std::vector<std::string>(point_count)};
    }).values[index] = value;
  }
}

}  // namespace ludyn::experiment
