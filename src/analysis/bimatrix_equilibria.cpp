// An extreme equilibrium is a pair of vertices of the best-response polyhedra at which every action
// has probability 0 or is a best response.
#include "analysis/bimatrix_equilibria.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <map>
#include <ranges>

#include "analysis/payoff_tables.hpp"
#include "analysis/polyhedron.hpp"
#include "ludyn/error.hpp"

namespace ludyn::detail {
namespace {

/// The maximum total number of probabilities in a list of equilibria.
constexpr std::size_t kMaxListedProbabilities = 10'000'000;

/// The player's payoffs, indexed by [row action, column action].
Eigen::MatrixXd get_payoff_matrix(const Game& game, int player) {
  return Eigen::MatrixXd::Map(game.payoffs(player).data(), game.actions(1), game.actions(0))
      .transpose();
}

/// The polyhedron with costs minuend - subtrahend, divided by the largest absolute cost.
Polyhedron make_polyhedron(const Eigen::MatrixXd& minuend, const Eigen::MatrixXd& subtrahend) {
  constexpr double kMaxCostError = 1e-6;
  const Eigen::MatrixXd costs = minuend - subtrahend;
  const double unit = costs.cwiseAbs().maxCoeff();
  if (unit == 0) return {costs, costs};
  Eigen::MatrixXd errors = kRoundoff * costs.cwiseAbs();
  // Integers are exact. Other payoffs carry rounding error, and a computed zero carries that of a
  // typical payoff. The median estimates that magnitude robustly against large outliers.
  const auto is_integer = [](double u) { return u == std::round(u) && std::abs(u) <= 0x1p53; };
  if (!minuend.unaryExpr(is_integer).all() || !subtrahend.unaryExpr(is_integer).all()) {
    const Eigen::MatrixXd magnitudes = minuend.cwiseAbs() + subtrahend.cwiseAbs();
    std::vector<double> sorted(magnitudes.data(), magnitudes.data() + magnitudes.size());
    const auto median = sorted.begin() + (std::ssize(sorted) - 1) / 2;
    std::ranges::nth_element(sorted, median);
    errors += kRoundoff / 8 * magnitudes.cwiseMax(*median);
  }
  return {costs / unit, (errors / unit).cwiseMin(kMaxCostError)};
}

/// The costs are the opponent's regrets. The argument is indexed by [own action, opponent action].
Polyhedron make_regret_polyhedron(const Eigen::MatrixXd& opponent_payoffs) {
  return make_polyhedron(
      opponent_payoffs.rowwise().maxCoeff().replicate(1, opponent_payoffs.cols()),
      opponent_payoffs);
}

/// If A + B is constant, returns the polyhedron with C = A - constant, whose maximum v is the
/// value. Unlike `reduce_to_zero_sum`, it does not spread a large payoff's error to other entries.
std::optional<Polyhedron> reduce_constant_sum(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  const Eigen::ArrayXXd magnitudes = a.cwiseAbs() + b.cwiseAbs();
  Eigen::Index i = 0;
  Eigen::Index j = 0;
  magnitudes.minCoeff(&i, &j);
  const Eigen::ArrayXXd residuals = (a + b).array() - (a(i, j) + b(i, j));
  if ((residuals.abs() > kRoundoff / 16 * magnitudes).any()) return std::nullopt;
  return make_polyhedron(a, Eigen::MatrixXd::Constant(a.rows(), a.cols(), a(i, j)));
}

Eigen::MatrixXd remove_row_and_column_means(Eigen::MatrixXd matrix) {
  matrix.colwise() -= Eigen::VectorXd(matrix.rowwise().mean());
  matrix.rowwise() -= Eigen::RowVectorXd(matrix.colwise().mean());
  return matrix;
}

/// If A_ij + c B_ij = f_j + g_i for some c > 0, the game has the best responses of the zero-sum
/// game Z_ij = A_ij - f_j. Returns the polyhedron with C = Z, whose greatest v is the value.
std::optional<Polyhedron> reduce_to_zero_sum(const Polyhedron& row, const Polyhedron& column) {
  const Eigen::MatrixXd a = -column.costs.transpose();
  const Eigen::MatrixXd b = -row.costs;
  const double a_norm = remove_row_and_column_means(a).norm();
  const double b_norm = remove_row_and_column_means(b).norm();
  const double scale = std::min(a_norm, b_norm) > 1e-6 ? a_norm / b_norm : 1;
  const double error = column.errors.maxCoeff() + scale * row.errors.maxCoeff();
  const Eigen::MatrixXd sum = a + scale * b;
  if (remove_row_and_column_means(sum).cwiseAbs().maxCoeff() > error) return std::nullopt;
  return Polyhedron(a.rowwise() - sum.colwise().mean(),
                    Eigen::MatrixXd::Constant(a.rows(), a.cols(), error));
}

/// The labels that complete `labels`, in the variable order of the opponent's polyhedron.
LabelSet complement_labels(const LabelSet& labels, int action_count) {
  return ~((labels >> action_count) | (labels << (labels.size() - action_count)));
}

struct VertexPair {
  std::size_t row, column;
};

/// Finds the pairs in which the column vertex has every label that the row vertex lacks. Splitting
/// both lists on one label at a time avoids testing all pairs.
std::vector<VertexPair> match_vertices(const std::vector<Vertex>& row_vertices,
                                       const std::vector<Vertex>& column_vertices) {
  std::vector<LabelSet> required(row_vertices.size());
  std::ranges::transform(row_vertices, required.begin(), [](const Vertex& row) {
    return complement_labels(row.labels, static_cast<int>(row.strategy.size()));
  });
  std::vector<VertexPair> pairs;
  const auto match = [&](this const auto& self, std::span<std::size_t> rows,
                         std::span<std::size_t> columns, std::size_t label) -> void {
    if (rows.empty() || columns.empty()) return;
    if (label == required.front().size()) {
      // Label sets are distinct, so one row vertex is left.
      for (const std::size_t column : columns) pairs.push_back({rows.front(), column});
      if (pairs.size() * label <= kMaxListedProbabilities) return;
      throw InputError(fmt::format(
          "--equilibria can list {} extreme equilibria, but found more; remove duplicate actions",
          pairs.size() - 1));
    }
    const std::span optional_rows(
        std::ranges::partition(rows, [&](std::size_t k) { return required[k].test(label); }));
    const std::span unlabeled_columns(std::ranges::partition(
        columns, [&](std::size_t k) { return column_vertices[k].labels.test(label); }));
    self(rows.first(rows.size() - optional_rows.size()),
         columns.first(columns.size() - unlabeled_columns.size()), label + 1);
    self(optional_rows, columns, label + 1);
  };
  std::vector row_indices(std::from_range, std::views::iota(0UZ, row_vertices.size()));
  std::vector column_indices(std::from_range, std::views::iota(0UZ, column_vertices.size()));
  match(row_indices, column_indices, 0);
  return pairs;
}

/// A tie at the limit of the error bounds may be detected from one basis but not from another,
/// which yields a duplicate vertex with fewer labels. Removes the pairs that contain such
/// duplicates.
void remove_vertex_copies(std::vector<VertexPair>& pairs, std::size_t VertexPair::* index,
                          const std::vector<Vertex>& vertices) {
  std::map<std::size_t, bool> is_copy;
  for (const VertexPair& pair : pairs) is_copy[pair.*index] = false;
  for (const auto& entry : is_copy) {
    const Vertex& vertex = vertices[entry.first];
    if (vertex.labels.count() == vertex.strategy.size()) continue;
    for (auto& [other, is_other_copy] : is_copy)
      is_other_copy = is_other_copy || vertices[other].labels.is_proper_subset_of(vertex.labels);
  }
  std::erase_if(pairs, [&](const VertexPair& pair) { return is_copy.at(pair.*index); });
}

/// Two extreme equilibria that share a vertex span a segment of equilibria, and the components of
/// that relation are those of the set of all equilibria.
std::vector<Equilibrium> list_equilibria(const std::vector<Vertex>& rows,
                                         const std::vector<Vertex>& columns) {
  std::vector<VertexPair> pairs = match_vertices(rows, columns);
  remove_vertex_copies(pairs, &VertexPair::row, rows);
  remove_vertex_copies(pairs, &VertexPair::column, columns);
  if (pairs.empty()) {
    throw RunError(
        "--equilibria found no equilibrium, because payoff differences are comparable to their "
        "rounding error; round the payoffs to fewer digits");
  }
  const auto get_strategies = [&](const VertexPair& pair) {
    return std::tie(rows[pair.row].strategy, columns[pair.column].strategy);
  };
  std::ranges::sort(pairs, std::greater{}, get_strategies);
  boost::disjoint_sets_with_storage<> sets(rows.size() + columns.size());
  for (const VertexPair& pair : pairs) sets.union_set(pair.row, rows.size() + pair.column);
  std::map<std::size_t, int> components;
  std::map<int, int> sizes;
  std::vector<Equilibrium> equilibria;
  for (const VertexPair& pair : pairs) {
    const int component =
        components.try_emplace(sets.find_set(pair.row), std::ssize(components)).first->second;
    ++sizes[component];
    equilibria.push_back(
        {{rows[pair.row].strategy, columns[pair.column].strategy}, true, component});
  }
  for (Equilibrium& equilibrium : equilibria)
    equilibrium.is_isolated = sizes[*equilibrium.component] == 1;
  std::ranges::stable_sort(equilibria, {}, &Equilibrium::component);
  return equilibria;
}

/// The equilibria are all pairs of optimal strategies, found by one linear program per player.
EquilibriumSet solve_zero_sum(const Polyhedron& row, const std::atomic<bool>* stop) {
  constexpr double kMaxOperations = 1e10;
  constexpr std::size_t kSampleSize = 4;
  const std::size_t label_count = row.count_labels();
  const auto max_basis_count =
      static_cast<std::size_t>(std::max(100.0, kMaxOperations / std::pow(label_count, 3)));
  OptimalFace rows = find_optimal_face(row, row.find_initial_basis(), max_basis_count, stop);
  const Polyhedron column(-row.costs.transpose(), row.errors.transpose());
  OptimalFace columns = find_optimal_face(
      column, complement_labels(rows.nonbasic, row.count_actions()), max_basis_count, stop);
  const bool is_complete =
      rows.is_complete && columns.is_complete &&
      rows.vertices.size() * columns.vertices.size() * label_count <= kMaxListedProbabilities;
  for (std::vector<Vertex>* vertices : {&rows.vertices, &columns.vertices}) {
    if (!is_complete) vertices->resize(std::min(vertices->size(), kSampleSize));
  }
  return {list_equilibria(rows.vertices, columns.vertices), is_complete};
}

/// McMullen's upper bound on the vertices of a polytope.
double bound_vertex_count(int dimension, int facet_count) {
  const auto compute_binomial = [](int n, int k) {
    return std::exp(std::lgamma(n + 1.0) - std::lgamma(k + 1.0) - std::lgamma(n - k + 1.0));
  };
  return compute_binomial(facet_count - (dimension + 1) / 2, facet_count - dimension) +
         compute_binomial(facet_count - dimension / 2 - 1, facet_count - dimension);
}

std::vector<Vertex> enumerate_within_limit(const Polyhedron& polyhedron,
                                           const std::atomic<bool>* stop) {
  constexpr double kMaxOperations = 5e9;
  const int action_count = polyhedron.count_actions();
  const int label_count = polyhedron.count_labels();
  if (bound_vertex_count(action_count, label_count) * action_count * label_count <= kMaxOperations)
    return enumerate_vertices(polyhedron, stop);
  throw InputError(fmt::format(
      "--equilibria supports games that are not zero-sum up to about 18x18 (or 3x900), but this "
      "one requires a search over {} and {} actions",
      action_count, label_count - action_count));
}

/// The vertices supported on best responses to `opponent_vertices`, which include every extreme
/// equilibrium. For the player with more actions, this often excludes most vertices.
std::vector<Vertex> enumerate_best_responses(const Polyhedron& polyhedron,
                                             const std::vector<Vertex>& opponent_vertices,
                                             const std::atomic<bool>* stop) {
  const int action_count = polyhedron.count_actions();
  const int opponent_count = polyhedron.count_labels() - action_count;
  std::vector<int> actions;
  for (int a = 0; a < action_count; ++a) {
    const auto is_best = [&](const Vertex& vertex) { return vertex.labels[opponent_count + a]; };
    if (std::ranges::any_of(opponent_vertices, is_best)) actions.push_back(a);
  }
  std::vector<Vertex> vertices = enumerate_within_limit(
      {polyhedron.costs(actions, Eigen::all), polyhedron.errors(actions, Eigen::all)}, stop);
  for (Vertex& vertex : vertices) {
    Vertex full{std::vector<double>(action_count), ~LabelSet(polyhedron.count_labels())};
    for (std::size_t k = 0; k < actions.size(); ++k) {
      full.strategy[actions[k]] = vertex.strategy[k];
      full.labels[actions[k]] = vertex.labels[k];
    }
    for (int b = 0; b < opponent_count; ++b)
      full.labels[action_count + b] = vertex.labels[actions.size() + b];
    vertex = std::move(full);
  }
  return vertices;
}

}  // namespace

EquilibriumSet find_bimatrix_equilibria(const Game& game, const std::atomic<bool>* stop) {
  // Up to this size, enumeration is fast and always complete.
  constexpr int kMaxActionsAlwaysEnumerated = 20;
  const Eigen::MatrixXd a = get_payoff_matrix(game, 0);
  const Eigen::MatrixXd b = get_payoff_matrix(game, 1);
  const Polyhedron row = make_regret_polyhedron(b);
  const Polyhedron column = make_regret_polyhedron(a.transpose());
  if (game.total_actions() > kMaxActionsAlwaysEnumerated) {
    const auto zero_sum =
        reduce_constant_sum(a, b).or_else([&] { return reduce_to_zero_sum(row, column); });
    if (zero_sum) return solve_zero_sum(*zero_sum, stop);
  }
  if (game.actions(0) <= game.actions(1)) {
    const std::vector<Vertex> rows = enumerate_within_limit(row, stop);
    return {list_equilibria(rows, enumerate_best_responses(column, rows, stop)), true};
  }
  const std::vector<Vertex> columns = enumerate_within_limit(column, stop);
  return {list_equilibria(enumerate_best_responses(row, columns, stop), columns), true};
}

}  // namespace ludyn::detail
