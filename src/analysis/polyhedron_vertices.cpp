// The vertices of a best-response polyhedron, or of the face that maximizes v.
#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "analysis/payoff_tables.hpp"
#include "analysis/polyhedron.hpp"
#include "ludyn/error.hpp"

namespace ludyn::detail {
namespace {

/// Collects the distinct vertices of a sequence of bases.
class VertexCollector {
 public:
  explicit VertexCollector(const Polyhedron& polyhedron)
      : action_count_(polyhedron.count_actions()),
        max_error_(std::max(1e-10, 4 * polyhedron.errors.maxCoeff())) {}

  /// Returns false if the basis is infeasible. A variable above max_error_ never becomes a label,
  /// even if the basis is ill-conditioned.
  bool add(const Basis& basis) {
    const auto& [values, errors] = basis.get_point();
    Vertex vertex{std::vector<double>(action_count_), basis.get_nonbasic()};
    for (int label = 0; std::cmp_less(label, vertex.labels.size()); ++label) {
      if (!(values[label] >= -max_error_)) return values[label] >= -errors[label];
      if (values[label] <= std::min(errors[label], max_error_)) vertex.labels.set(label);
      if (label < action_count_ && !vertex.labels[label]) vertex.strategy[label] = values[label];
    }
    const double sum = std::reduce(vertex.strategy.begin(), vertex.strategy.end());
    for (double& probability : vertex.strategy) probability /= sum;
    if (visited_.insert(vertex.labels).second) vertices.push_back(std::move(vertex));
    return true;
  }

  std::vector<Vertex> vertices;

 private:
  int action_count_;
  double max_error_;
  std::unordered_set<LabelSet> visited_;
};

/// Depth-first search of the face on which the `fixed` variables are zero. Returns whether it
/// reached every basis.
bool traverse_face(const Polyhedron& polyhedron, const LabelSet& initial, const LabelSet& fixed,
                   std::size_t max_basis_count, const std::atomic<bool>* stop,
                   VertexCollector& collector) {
  std::unordered_set<LabelSet> visited{initial};
  std::vector<const LabelSet*> pending{&initial};
  for (std::size_t count = 0; !pending.empty() && count < max_basis_count; ++count) {
    throw_if_stopped(stop);
    const Basis basis(polyhedron, *pending.back());
    pending.pop_back();
    if (!collector.add(basis)) continue;
    for (int label = 0; label < polyhedron.count_labels(); ++label) {
      if (!basis.get_nonbasic()[label] || fixed[label]) continue;
      auto neighbor = basis.pivot(label, basis.compute_edge(label));
      if (!neighbor) continue;
      if (const auto [entry, is_new] = visited.insert(*std::move(neighbor)); is_new)
        pending.push_back(&*entry);
    }
  }
  return pending.empty();
}

/// The simplex method for the objective weights . (x, s, v), with weights >= 0, on the face where
/// the `fixed` variables are zero.
Basis maximize_on_face(const Polyhedron& polyhedron, Basis basis, const Eigen::VectorXd& weights,
                       const LabelSet& fixed, const std::atomic<bool>* stop) {
  const int max_pivot_count = 200 * polyhedron.count_labels();
  for (int count = 0; count < max_pivot_count; ++count) {
    throw_if_stopped(stop);
    std::optional<LabelSet> next;
    for (const int label : basis.sort_edges_by_slope()) {
      if (fixed[label]) continue;
      const BoundedVector edge = basis.compute_edge(label);
      if (weights.dot(edge.values) > weights.dot(edge.errors)) next = basis.pivot(label, edge);
      if (next) break;
    }
    if (!next) return basis;
    basis = Basis(polyhedron, *std::move(next));
  }
  throw RunError(
      "--equilibria: the simplex method cycled, because payoff differences are comparable to their "
      "rounding error; round the payoffs to fewer digits");
}

}  // namespace

std::vector<Vertex> enumerate_vertices(const Polyhedron& polyhedron,
                                       const std::atomic<bool>* stop) {
  VertexCollector collector(polyhedron);
  traverse_face(polyhedron, polyhedron.find_initial_basis(), LabelSet(polyhedron.count_labels()),
                SIZE_MAX, stop, collector);
  return std::move(collector.vertices);
}

OptimalFace find_optimal_face(const Polyhedron& polyhedron, const LabelSet& initial,
                              std::size_t max_basis_count, const std::atomic<bool>* stop) {
  const int label_count = polyhedron.count_labels();
  Basis optimum(polyhedron, initial);
  if (!optimum.is_feasible()) optimum = Basis(polyhedron, polyhedron.find_initial_basis());
  LabelSet fixed(label_count);
  Eigen::VectorXd weights = Eigen::VectorXd::Unit(label_count + 1, label_count);
  optimum = maximize_on_face(polyhedron, std::move(optimum), weights, fixed, stop);
  // Complementary slackness: a variable with a negative reduced cost is zero at every optimum.
  for (int label = 0; label < label_count; ++label) {
    if (!optimum.get_nonbasic()[label]) continue;
    const BoundedVector edge = optimum.compute_edge(label);
    fixed[label] = edge.values[label_count] < -edge.errors[label_count];
  }
  VertexCollector collector(polyhedron);
  collector.add(optimum);
  if (collector.vertices.empty()) return {{}, false, optimum.get_nonbasic()};

  // One vertex can have exponentially many bases. It is the whole face if the sum of the variables
  // that are zero there is zero on all of the face.
  weights.setZero();
  for (int label = 0; label < label_count; ++label)
    weights[label] = collector.vertices.front().labels[label] ? 1 : 0;
  collector.add(maximize_on_face(polyhedron, optimum, weights, fixed, stop));
  const bool is_complete =
      collector.vertices.size() == 1 ||
      traverse_face(polyhedron, optimum.get_nonbasic(), fixed, max_basis_count, stop, collector);
  return {std::move(collector.vertices), is_complete, optimum.get_nonbasic()};
}

}  // namespace ludyn::detail
