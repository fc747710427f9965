// Checkpoint signatures hold every bit of the harmonic measure, so the order of these operations is
// part of the checkpoint format.
#include "analysis/null_space.hpp"

#include <Eigen/Core>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ludyn::detail {
namespace {

using Eigen::all;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Indices = std::vector<Eigen::Index>;

constexpr int kMaxNewtonSteps = 200;
// The error of Newton's next estimate is the square of the decrement.
constexpr double kFinalDecrement = 1e-6;
constexpr double kMaxStepSize = 1e3;

/// Gauss-Jordan elimination. Returns the pivots' columns; their rows come first, in that order.
Indices eliminate_rows(RowMajorMatrix& rows, double min_pivot) {
  Indices pivots;
  for (Eigen::Index rank = 0; rank < std::min(rows.rows(), rows.cols()); ++rank) {
    Eigen::Index row = 0;
    Eigen::Index column = 0;
    const double pivot =
        rows.bottomRows(rows.rows() - rank).cwiseAbs().rowwise().maxCoeff().maxCoeff(&row);
    if (pivot <= min_pivot) break;
    rows.row(rank).swap(rows.row(rank + row));
    rows.row(rank).cwiseAbs().maxCoeff(&column);
    rows.row(rank) /= double{rows(rank, column)};
    for (Eigen::Index other = 0; other < rows.rows(); ++other) {
      if (other != rank) rows.row(other) -= double{rows(other, column)} * rows.row(rank);
    }
    pivots.push_back(column);
  }
  return pivots;
}

Indices complement_indices(Eigen::Index count, Indices removed) {
  std::ranges::sort(removed);
  Indices remaining;
  for (Eigen::Index k = 0; k < count; ++k) {
    if (!std::ranges::binary_search(removed, k)) remaining.push_back(k);
  }
  return remaining;
}

/// The orthogonal projection of (1, ..., 1) on the span of independent columns.
Eigen::VectorXd project_ones_onto(const Eigen::MatrixXd& columns) {
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(columns);
  Eigen::VectorXd rotated = qr.householderQ().transpose() * Eigen::VectorXd::Ones(columns.rows());
  rotated.tail(columns.rows() - columns.cols()).setZero();
  return qr.householderQ() * rotated;
}

/// Line search: the t that maximizes sum log(1 + t direction), by bisection on the derivative.
double search_step_size(const Eigen::ArrayXd& direction) {
  double low = 0;
  double high = 1 / std::max(-direction.minCoeff(), 1 / kMaxStepSize);
  while (high - low > 1e-3 * high) {
    const double step = (low + high) / 2;
    ((direction / (1 + step * direction)).sum() > 0 ? low : high) = step;
  }
  return low;
}

}  // namespace

NullSpace::NullSpace(std::size_t variable_count) : free_(variable_count) {
  std::ranges::iota(free_, 0);
}

void NullSpace::add_equations(std::span<const double> rows, double min_pivot) {
  const Eigen::Index rank = std::ssize(basic_);
  const Eigen::Index variable_count = rank + std::ssize(free_);
  const Eigen::Map<const RowMajorMatrix> equations(rows.data(), std::ssize(rows) / variable_count,
                                                   variable_count);
  const Eigen::Map<const RowMajorMatrix> previous(dependence_.data(), rank, std::ssize(free_));

  RowMajorMatrix reduced = equations(all, free_);
  reduced.noalias() += RowMajorMatrix(equations(all, basic_)) * previous;
  const Indices pivots = eliminate_rows(reduced, min_pivot);
  if (pivots.empty()) return;
  const Indices remaining = complement_indices(std::ssize(free_), pivots);

  std::vector<double> dependence((rank + pivots.size()) * remaining.size());
  Eigen::Map<RowMajorMatrix> updated(dependence.data(), rank + std::ssize(pivots),
                                     std::ssize(remaining));
  const RowMajorMatrix added = -reduced.topRows(std::ssize(pivots))(all, remaining);
  updated.topRows(rank) = previous(all, remaining);
  updated.topRows(rank).noalias() += RowMajorMatrix(previous(all, pivots)) * added;
  updated.bottomRows(added.rows()) = added;
  dependence_ = std::move(dependence);

  for (const Eigen::Index pivot : pivots) basic_.push_back(free_[pivot]);
  for (std::size_t k = 0; k < remaining.size(); ++k) free_[k] = free_[remaining[k]];
  free_.resize(remaining.size());
}

std::vector<double> NullSpace::project_ones(std::span<const double> scale) const {
  const Eigen::Index rank = std::ssize(basic_);
  const Eigen::Index dimension = std::ssize(free_);
  // Project onto the null space or onto the row space, whichever has the smaller basis.
  const bool uses_null_basis = dimension <= rank;
  Eigen::MatrixXd basis = Eigen::MatrixXd::Zero(rank + dimension, std::min(dimension, rank));
  for (Eigen::Index k = 0; k < basis.cols(); ++k)
    basis(uses_null_basis ? free_[k] : basic_[k], k) = 1;
  for (Eigen::Index r = 0; r < rank; ++r) {
    for (Eigen::Index f = 0; f < dimension; ++f) {
      const double entry = dependence_[r * dimension + f];
      if (uses_null_basis) {
        basis(basic_[r], f) = entry * scale[basic_[r]] / scale[free_[f]];
      } else {
        basis(free_[f], r) = -entry * scale[basic_[r]] / scale[free_[f]];
      }
    }
  }
  Eigen::VectorXd projection = project_ones_onto(basis);
  if (!uses_null_basis) projection = 1 - projection.array();
  return {projection.begin(), projection.end()};
}

// Newton's method on the dual, which needs no feasible initial point: maximize sum log s over s in
// cost + (row space). The optimum is s = 1 / w. Every such s satisfies <s, w> = <cost, w>, so a
// large s_k gives an upper bound on w_k.
std::optional<std::vector<double>> NullSpace::find_analytic_center(std::span<const double> cost,
                                                                   double min_fraction) const {
  if (free_.empty()) return std::nullopt;
  const Eigen::Index variable_count = std::ssize(cost);
  Eigen::ArrayXd dual = Eigen::ArrayXd::Map(cost.data(), variable_count);
  for (int step = 0; step < kMaxNewtonSteps && dual.maxCoeff() * min_fraction < 1; ++step) {
    std::vector<double> estimate = project_ones({dual.data(), cost.size()});
    Eigen::Map<Eigen::ArrayXd> projection(estimate.data(), variable_count);
    const Eigen::ArrayXd direction = 1 - projection;
    const double decrement = direction.matrix().norm();
    if (decrement < kFinalDecrement) {
      projection /= dual;
      return estimate;
    }
    dual *= 1 + (decrement < 0.25 ? 1 : search_step_size(direction)) * direction;
  }
  return std::nullopt;
}

}  // namespace ludyn::detail
