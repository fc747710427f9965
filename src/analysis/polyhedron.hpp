// Pivoting on a player's best-response polyhedron,
//   {(x, v): x >= 0, sum x = 1, s = C^T x - v >= 0},
// where C_ij is the opponent's cost of its action j against the player's action i.
#pragma once

#include <Eigen/Core>
#include <atomic>
#include <boost/dynamic_bitset.hpp>
#include <optional>
#include <vector>

namespace ludyn::detail {

/// A set of the m + n variables, x followed by s. A point's labels are its zero variables: the
/// player's actions outside the support, and the opponent's best responses.
using LabelSet = boost::dynamic_bitset<>;

struct Polyhedron {
  /// `cost_errors` bounds the rounding error in each entry of C.
  Polyhedron(Eigen::MatrixXd cost_matrix, Eigen::MatrixXd cost_errors);

  int count_actions() const { return static_cast<int>(costs.rows()); }
  int count_labels() const { return static_cast<int>(costs.rows() + costs.cols()); }
  /// The nonbasic variables at the vertex where the first action is played.
  LabelSet find_initial_basis() const;

  Eigen::MatrixXd costs, errors;
  /// A generic r. With s + epsilon r in place of s, for an infinitesimal epsilon, no vertex is
  /// degenerate, and each original vertex is the limit of at least one perturbed one.
  Eigen::VectorXd perturbation;
};

/// A point or a direction (x, s, v), with a first-order error bound per entry. An entry within its
/// bound counts as zero, so that rounding of the payoffs does not break ties.
struct BoundedVector {
  Eigen::VectorXd values, errors;
};

/// The point at which m given variables are zero. It is factored from C, so errors do not
/// accumulate over pivots.
class Basis {
 public:
  /// Refers to `polyhedron`, and must not outlive it.
  Basis(const Polyhedron& polyhedron, LabelSet nonbasic);

  const LabelSet& get_nonbasic() const { return nonbasic_; }
  const BoundedVector& get_point() const { return point_; }
  /// Whether it is a vertex of the perturbed polyhedron.
  bool is_feasible() const;

  /// The direction in which the nonbasic variable `entering` grows by 1.
  BoundedVector compute_edge(int entering) const;
  /// The nonbasic variables at the edge's other end. Empty if the edge is unbounded.
  std::optional<LabelSet> pivot(int entering, const BoundedVector& edge) const;
  /// The nonbasic variables, by decreasing growth of v per unit length of their edges.
  std::vector<int> sort_edges_by_slope() const;

 private:
  Eigen::VectorXd make_edge_target(int entering) const;
  /// Solves for (x, v) on the support. `action`, if set, is outside the support, and has x = 1.
  BoundedVector solve(const Eigen::VectorXd& target, std::optional<int> action) const;

  const Polyhedron* polyhedron_;
  LabelSet nonbasic_;
  std::vector<int> support_, responses_;  // the basic x and the nonbasic s, equally many
  Eigen::MatrixXd costs_, errors_;        // [opponent's action, action of the support]
  Eigen::MatrixXd equations_, inverse_;   // s = 0 on the responses, and sum x = 1
  Eigen::MatrixXd slack_sensitivity_;     // |ds / d target|
  BoundedVector point_;
  Eigen::VectorXd point_perturbation_;  // the point's derivative in epsilon
};

struct Vertex {
  std::vector<double> strategy;
  LabelSet labels;
};

/// Both functions throw Interrupted once `*stop` is true. `stop` may be null.
std::vector<Vertex> enumerate_vertices(const Polyhedron& polyhedron, const std::atomic<bool>* stop);

struct OptimalFace {
  /// Has at least two vertices unless the face is a point, even if `is_complete` is false.
  std::vector<Vertex> vertices;
  bool is_complete = true;
  LabelSet nonbasic;  ///< of an optimal basis
};

/// Maximizes v by the simplex method, starting from `initial` if that basis is feasible, and then
/// visits up to `max_basis_count` bases of the optimal face.
OptimalFace find_optimal_face(const Polyhedron& polyhedron, const LabelSet& initial,
                              std::size_t max_basis_count, const std::atomic<bool>* stop);

}  // namespace ludyn::detail
