// The linear program "minimize max_k (C w)_k over the simplex", for few columns and many rows.
#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace ludyn::detail {

/// A matrix C with entries in [-1, 1].
struct ImplicitMatrix {
  std::size_t column_count;
  std::function<std::vector<double>(std::size_t)> compute_row;
  std::function<std::vector<double>(std::span<const double>)> multiply;
};

/// Bounds on the optimal value. A primal or dual feasible point certifies each one.
struct MinimaxBounds {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  /// The point of the simplex that attains `high`.
  std::vector<double> weights;

  void update_upper_bound(double value, std::span<const double> point) {
    if (value >= high) return;
    high = value;
    weights.assign(point.begin(), point.end());
  }
};

/// Iterates until high - low <= 1e-11 + relative_gap |low|, or rounding error prevents progress.
/// The weights are positive. A positive `relative_gap` keeps them interior to the near-optimal set.
MinimaxBounds solve_minimax(const ImplicitMatrix& matrix, double relative_gap = 0);

}  // namespace ludyn::detail
