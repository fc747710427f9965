#include "analysis/polyhedron.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <random>
#include <utility>

#include "analysis/payoff_tables.hpp"

namespace ludyn::detail {

Polyhedron::Polyhedron(Eigen::MatrixXd cost_matrix, Eigen::MatrixXd cost_errors)
    : costs(std::move(cost_matrix)), errors(std::move(cost_errors)), perturbation(costs.cols()) {
  std::mt19937_64 random(1);
  for (double& entry : perturbation) entry = 1 + static_cast<double>(random()) * 0x1p-64;
}

LabelSet Polyhedron::find_initial_basis() const {
  const double min_cost = (costs.row(0) + errors.row(0)).minCoeff();
  int response = -1;
  for (int j = 0; j < costs.cols(); ++j) {
    if (costs(0, j) - errors(0, j) > min_cost) continue;
    if (response < 0 || perturbation[j] < perturbation[response]) response = j;
  }
  LabelSet nonbasic(count_labels());
  for (int i = 1; i < count_actions(); ++i) nonbasic.set(i);
  return nonbasic.set(count_actions() + response);
}

Basis::Basis(const Polyhedron& polyhedron, LabelSet nonbasic)
    : polyhedron_(&polyhedron), nonbasic_(std::move(nonbasic)) {
  const int m = polyhedron.count_actions();
  for (int label = 0; label < polyhedron.count_labels(); ++label) {
    if (label < m && !nonbasic_[label]) support_.push_back(label);
    if (label >= m && nonbasic_[label]) responses_.push_back(label - m);
  }
  const auto k = std::ssize(support_);
  costs_.resize(polyhedron.costs.cols(), k);
  errors_.resize(polyhedron.costs.cols(), k);
  for (int a = 0; a < k; ++a) {
    costs_.col(a) = polyhedron.costs.row(support_[a]);
    errors_.col(a) = polyhedron.errors.row(support_[a]);
  }
  equations_ = Eigen::MatrixXd::Constant(k + 1, k + 1, -1);
  for (int t = 0; t < k; ++t) equations_.row(t).head(k) = costs_.row(responses_[t]);
  equations_.row(k).setOnes();
  equations_(k, k) = 0;
  inverse_ = equations_.inverse();
  slack_sensitivity_ = costs_ * inverse_.topRows(k);
  slack_sensitivity_ = (slack_sensitivity_.rowwise() - inverse_.row(k)).cwiseAbs();

  point_ = solve(Eigen::VectorXd::Unit(k + 1, k), std::nullopt);
  Eigen::VectorXd target = Eigen::VectorXd::Zero(k + 1);
  for (int t = 0; t < k; ++t) target[t] = -polyhedron.perturbation[responses_[t]];
  point_perturbation_ = solve(target, std::nullopt).values;
  point_perturbation_.segment(m, costs_.rows()) += polyhedron.perturbation;
}

BoundedVector Basis::solve(const Eigen::VectorXd& target, std::optional<int> action) const {
  const auto k = std::ssize(support_);
  const int m = polyhedron_->count_actions();
  Eigen::VectorXd solution = inverse_ * target;
  solution += inverse_ * (target - equations_ * solution);
  const Eigen::VectorXd magnitudes = solution.cwiseAbs();

  BoundedVector result{Eigen::VectorXd::Zero(polyhedron_->count_labels() + 1),
                       Eigen::VectorXd::Zero(polyhedron_->count_labels() + 1)};
  auto slacks = result.values.segment(m, costs_.rows());
  auto slack_errors = result.errors.segment(m, costs_.rows());
  slacks = (costs_ * solution.head(k)).array() - solution[k];
  // The last term covers the errors of second order.
  slack_errors = (errors_ * magnitudes.head(k)).array() + kRoundoff * magnitudes[k] +
                 kRoundoff * kRoundoff * magnitudes.sum();
  if (action) {
    result.values[*action] = 1;
    slacks += polyhedron_->costs.row(*action).transpose();
    slack_errors += polyhedron_->errors.row(*action).transpose();
  }
  // |error| <= |M^-1| (|residual| + |error of M| |solution|), as in Skeel's condition number.
  Eigen::VectorXd equation_errors = 2 * (target - equations_ * solution).cwiseAbs();
  for (int t = 0; t < k; ++t) equation_errors[t] += slack_errors[responses_[t]];
  equation_errors[k] += kRoundoff * magnitudes.head(k).sum();
  slack_errors += slack_sensitivity_ * equation_errors;
  const Eigen::VectorXd solution_errors = inverse_.cwiseAbs() * equation_errors;
  for (int a = 0; a <= k; ++a) {
    const int variable = a < k ? support_[a] : polyhedron_->count_labels();
    result.values[variable] = solution[a];
    result.errors[variable] = solution_errors[a];
  }
  return result;
}

bool Basis::is_feasible() const {
  for (int label = 0; label < polyhedron_->count_labels(); ++label) {
    const double value = point_.values[label];
    if (nonbasic_[label] || value > point_.errors[label]) continue;
    if (!(value >= -point_.errors[label] && point_perturbation_[label] > 0)) return false;
  }
  return true;
}

Eigen::VectorXd Basis::make_edge_target(int entering) const {
  const auto k = std::ssize(support_);
  const int m = polyhedron_->count_actions();
  if (entering >= m) {
    return Eigen::VectorXd::Unit(
        k + 1, std::ranges::lower_bound(responses_, entering - m) - responses_.begin());
  }
  Eigen::VectorXd target = Eigen::VectorXd::Constant(k + 1, -1);
  for (int t = 0; t < k; ++t) target[t] = -polyhedron_->costs(entering, responses_[t]);
  return target;
}

BoundedVector Basis::compute_edge(int entering) const {
  const bool is_action = entering < polyhedron_->count_actions();
  return solve(make_edge_target(entering), is_action ? std::optional(entering) : std::nullopt);
}

std::optional<LabelSet> Basis::pivot(int entering, const BoundedVector& edge) const {
  struct Ratio {
    int variable;
    double min_step, perturbation_step;
  };
  std::vector<Ratio> ratios;
  double step_bound = HUGE_VAL;
  for (int label = 0; label < polyhedron_->count_labels(); ++label) {
    const double rate = -edge.values[label];
    if (nonbasic_[label] || !(rate > edge.errors[label])) continue;
    const double step = std::max(point_.values[label], 0.0) / rate;
    const double error = (point_.errors[label] + step * edge.errors[label]) / rate;
    step_bound = std::min(step_bound, step + error);
    ratios.push_back({label, step - error, point_perturbation_[label] / rate});
  }
  // The perturbation breaks the ties in the minimum ratio test.
  std::erase_if(ratios, [&](const Ratio& ratio) { return ratio.min_step > step_bound; });
  if (ratios.empty()) return std::nullopt;
  LabelSet next = nonbasic_;
  next.reset(entering).set(std::ranges::min(ratios, {}, &Ratio::perturbation_step).variable);
  return next;
}

std::vector<int> Basis::sort_edges_by_slope() const {
  std::vector<int> variables;
  Eigen::MatrixXd targets = Eigen::MatrixXd::Zero(inverse_.rows(), polyhedron_->count_actions());
  for (int label = 0; label < polyhedron_->count_labels(); ++label) {
    if (!nonbasic_[label]) continue;
    targets.col(std::ssize(variables)) = make_edge_target(label);
    variables.push_back(label);
  }
  const Eigen::MatrixXd edges = inverse_ * targets;
  std::vector<double> slopes(polyhedron_->count_labels());
  for (int e = 0; e < edges.cols(); ++e)
    slopes[variables[e]] = edges(edges.rows() - 1, e) / std::sqrt(1 + edges.col(e).squaredNorm());
  std::ranges::stable_sort(variables, std::greater{}, [&](int label) { return slopes[label]; });
  return variables;
}

}  // namespace ludyn::detail
