// The results at one point of a sweep, by name.
#pragma once

#include "execution/estimate_builder.hpp"

namespace ludyn::experiment {

struct PointResult {
  struct Quantity {
    std::string name;
    std::vector<Estimate> estimates;  ///< one per label, or one if there are no labels
    Labels labels{};

    void serialize(BinarySerializer& serializer) { serializer(name, estimates, labels); }
  };
  struct Curve {
    std::string name;
    std::vector<std::size_t> shape;  ///< [time, ...]; the number of times varies between points
    std::vector<double> values;

    void serialize(BinarySerializer& serializer) { serializer(name, shape, values); }
  };
  struct Category {
    std::string name, value;

    void serialize(BinarySerializer& serializer) { serializer(name, value); }
  };

  std::vector<Quantity> quantities;
  std::vector<Curve> curves;
  std::vector<Category> categories;

  void serialize(BinarySerializer& serializer) { serializer(quantities, curves, categories); }
};

/// Stores `point` as row `index` of the sweep's breakdown, curves and categories. It adds the
/// columns that are new, with NaN or an empty name in the other rows.
void store_point(const PointResult& point, std::size_t index, SweepResult& result);

}  // namespace ludyn::experiment
