#pragma once

#include <Eigen/QR>

namespace ludyn::detail {

struct LeastSquaresFit {
  Eigen::ArrayXd solution, residual;
};

/// Minimizes |target - matrix x| by QR, for independent columns. The residual is orthogonal to the
/// columns to within rounding error, even if x is inaccurate.
inline LeastSquaresFit solve_least_squares(const Eigen::MatrixXd& matrix, Eigen::VectorXd target) {
  const Eigen::HouseholderQR<Eigen::MatrixXd> qr(matrix);
  // householderQ() would instantiate Eigen's blocked products, which one vector does not use.
  const auto apply_reflector = [&](Eigen::Index k) {
    const auto normal = qr.matrixQR().col(k).tail(matrix.rows() - k - 1);
    const double scale = qr.hCoeffs()[k] * (target[k] + normal.dot(target.tail(normal.size())));
    target[k] -= scale;
    target.tail(normal.size()) -= scale * normal;
  };
  for (Eigen::Index k = 0; k < matrix.cols(); ++k) apply_reflector(k);
  Eigen::VectorXd solution = target.head(matrix.cols());
  qr.matrixQR().topRows(matrix.cols()).triangularView<Eigen::Upper>().solveInPlace(solution);
  target.head(matrix.cols()).setZero();
  for (Eigen::Index k = matrix.cols(); k-- > 0;) apply_reflector(k);
  return {solution, target};
}

}  // namespace ludyn::detail
