#include "reference/state.hpp"

namespace ludyn::reference {

void Ties::symmetrize(Vector& values) const {
  if (classes.empty()) return;
  for (std::size_t offset = 0; offset < values.size(); offset += classes.size()) {
    const auto row = std::span(values).subspan(offset, classes.size());
    Vector sums(row.size());
    Vector counts(row.size());
    for (std::size_t k = 0; k < row.size(); ++k) {
      sums[classes[k]] += row[k];
      ++counts[classes[k]];
    }
    for (std::size_t k = 0; k < row.size(); ++k) row[k] = sums[classes[k]] / counts[classes[k]];
  }
}

State add_scaled(State a, double factor, const State& b) {
  return {add_scaled(std::move(a.variables), factor, b.variables),
          add_scaled(std::move(a.regret), factor, b.regret),
          add_scaled(std::move(a.strategy_sum), factor, b.strategy_sum),
          add_scaled(std::move(a.observed_sum), factor, b.observed_sum)};
}

}  // namespace ludyn::reference
