// A primal-dual interior-point method with constraint generation. The simplex method is unsuitable,
// because almost every constraint is almost active in a nearly harmonic game.
#include "analysis/minimax.hpp"

#include <algorithm>
#include <optional>

#include "analysis/least_squares.hpp"
#include "analysis/payoff_tables.hpp"

namespace ludyn::detail {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;

constexpr double kAbsoluteGap = 1e-11;
constexpr int kMaxRoundCount = 200;
constexpr int kMaxPathSteps = 80;
constexpr double kGapReduction = 0.15;
constexpr double kFractionToBoundary = 0.95;

/// The duality gap, divided by the target gap.
double compute_gap_ratio(const MinimaxBounds& bounds, double relative_gap) {
  return (bounds.high - bounds.low) / (kAbsoluteGap + relative_gap * std::abs(bounds.low));
}

/// A step of at most 1 that keeps x + step dx positive.
double limit_step(const ArrayXd& x, const ArrayXd& dx) {
  return kFractionToBoundary / std::max(kFractionToBoundary, -(dx / x).minCoeff());
}

/// With B = C + 2 > 0, the primal is: maximize sum y subject to B y + s = 1 and y, s >= 0. The dual
/// is: minimize sum z subject to B^T z - q = 1 and z, q >= 0. The central path is y q = s z = mu.
class CentralPath {
 public:
  explicit CentralPath(const MatrixXd& matrix)
      : b_(matrix.array() + 2),
        y_(ArrayXd::Constant(b_.cols(), 0.25 / b_.cols())),
        z_(ArrayXd::Constant(b_.rows(), 2.0 / b_.rows())),
        s_(1 - multiply(y_)),
        q_(multiply_transposed(z_) - 1) {}

  /// Moves to a convex combination of the initial point and the iterate of `previous`, whose rows
  /// are the first rows of B. The initial slacks are at least 1/4, so every slack stays positive.
  void warm_start(const CentralPath& previous, double gap) {
    ArrayXd slacks = 1 - multiply(previous.y_);
    slacks.head(previous.s_.size()) = previous.s_;
    const double weight = std::min(1.0, gap + 8 * std::max(0.0, -slacks.minCoeff()));
    ArrayXd multipliers = ArrayXd::Zero(z_.size());
    multipliers.head(previous.z_.size()) = previous.z_;
    y_ = weight * y_ + (1 - weight) * previous.y_;
    q_ = weight * q_ + (1 - weight) * previous.q_;
    s_ = weight * s_ + (1 - weight) * slacks;
    z_ = weight * z_ + (1 - weight) * multipliers;
  }

  /// Follows the path until the duality gap is at most `pause_gap`, or half the target gap.
  MinimaxBounds advance(double relative_gap, double pause_gap) {
    MinimaxBounds bounds;
    for (int step = 0; step <= kMaxPathSteps; ++step) {
      const ArrayXd weights = y_ / y_.sum();
      bounds.update_upper_bound(multiply(weights).maxCoeff() - 2,
                                std::span(weights.data(), weights.size()));
      bounds.low = std::max(bounds.low, multiply_transposed(z_ / z_.sum()).minCoeff() - 2);
      if (bounds.high - bounds.low <= pause_gap || compute_gap_ratio(bounds, relative_gap) <= 0.5)
        break;
      if (!take_newton_step()) break;
    }
    return bounds;
  }

 private:
  /// Steps toward a smaller mu. Returns false if the Newton direction is not finite.
  bool take_newton_step() {
    const double mu = kGapReduction * ((y_ * q_).sum() + (s_ * z_).sum()) / (y_.size() + s_.size());
    const ArrayXd primal_residual = 1 - multiply(y_) - s_;
    const ArrayXd dual_residual = 1 + q_ - multiply_transposed(z_);

    // The Newton system is solved as a least-squares problem, because the normal equations would
    // lose the directions in which the objective is almost constant.
    const ArrayXd row_scale = (z_ / s_).sqrt();
    const ArrayXd column_scale = (q_ / y_).sqrt();
    MatrixXd stacked = MatrixXd::Zero(b_.rows() + b_.cols(), b_.cols());
    for (Eigen::Index k = 0; k < b_.cols(); ++k) {
      stacked.col(k).head(b_.rows()) = b_.col(k).array() * row_scale;
      stacked(b_.rows() + k, k) = column_scale[k];
    }
    ArrayXd target(stacked.rows());
    target.head(b_.rows()) = (z_ - (mu - z_ * primal_residual) / s_) / row_scale;
    target.tail(b_.cols()) = (mu / y_ - q_ + dual_residual) / column_scale;
    const auto [dy, residual] = solve_least_squares(stacked, target);

    const ArrayXd ds = primal_residual - multiply(dy);
    const ArrayXd dz = -row_scale * residual.head(b_.rows());
    const ArrayXd dq = (mu - q_ * dy) / y_ - q_;
    if (!dy.allFinite() || !dz.allFinite()) return false;
    const double step =
        std::min({limit_step(y_, dy), limit_step(s_, ds), limit_step(z_, dz), limit_step(q_, dq)});
    y_ += step * dy;
    s_ += step * ds;
    z_ += step * dz;
    q_ += step * dq;
    return true;
  }

  ArrayXd multiply(const ArrayXd& x) const { return b_ * x.matrix(); }
  ArrayXd multiply_transposed(const ArrayXd& x) const { return b_.transpose() * x.matrix(); }

  MatrixXd b_;
  ArrayXd y_, z_, s_, q_;
};

MatrixXd gather_rows(const ImplicitMatrix& matrix, const std::vector<std::size_t>& rows) {
  MatrixXd dense(rows.size(), matrix.column_count);
  for (Eigen::Index k = 0; k < dense.rows(); ++k)
    dense.row(k) = Eigen::RowVectorXd::Map(matrix.compute_row(rows[k]).data(), dense.cols());
  return dense;
}

}  // namespace

MinimaxBounds solve_minimax(const ImplicitMatrix& matrix, double relative_gap) {
  MinimaxBounds bounds;
  MinimaxBounds relaxed{-1, 1, std::vector<double>(matrix.column_count, 1.0 / matrix.column_count)};
  std::vector<std::size_t> rows;
  std::optional<CentralPath> path;
  bool is_paused = false;
  for (int round = 0; round < kMaxRoundCount; ++round) {
    const std::vector<double> values = matrix.multiply(relaxed.weights);
    const std::vector<std::size_t> top_rows =
        select_top_indices(values, 2 * matrix.column_count + 32);
    bounds.update_upper_bound(values[top_rows.front()], relaxed.weights);
    bounds.low = std::min(std::max(bounds.low, relaxed.low), bounds.high);
    const auto is_new = [&](std::size_t row) { return !std::ranges::contains(rows, row); };
    const bool needs_rows = is_new(top_rows.front());
    if (compute_gap_ratio(bounds, relative_gap) <= 1 || !(needs_rows || is_paused)) break;
    const double gap = values[top_rows.front()] - bounds.low;
    if (needs_rows) {
      std::ranges::copy_if(top_rows, std::back_inserter(rows), is_new);
      CentralPath extended(gather_rows(matrix, rows));
      if (is_paused) extended.warm_start(*path, gap);
      path = std::move(extended);
    }
    // The first rows usually suffice. Otherwise, accuracy far beyond the violation of the omitted
    // rows is wasted, and an iterate near the boundary is a poor start for the next round.
    const double pause_gap = round == 0 ? 0 : gap / 4;
    relaxed = path->advance(relative_gap, pause_gap);
    is_paused = relaxed.high - relaxed.low <= pause_gap;
  }
  return bounds;
}

}  // namespace ludyn::detail
