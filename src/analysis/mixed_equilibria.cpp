#include "ludyn/analysis/mixed_equilibria.hpp"

#include <Eigen/QR>
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "analysis/bimatrix_equilibria.hpp"
#include "analysis/payoff_tables.hpp"
#include "support/require.hpp"

namespace ludyn {
namespace {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

constexpr double kTolerance = 1e-9;

/// Bit masks over the actions of all players.
struct Face {
  unsigned support;
  unsigned tight = 0;  ///< actions outside the support that are constrained to be best responses
};

struct Solution {
  Vector x;
  bool is_locally_unique;  ///< whether the Jacobian of the face's equations has full rank
  bool is_in_simplex;
  unsigned profitable = 0;  ///< the actions whose payoff exceeds that of the support
};

/// The indifference equations. A point concatenates the players' strategies.
class IndifferenceSystem {
 public:
  explicit IndifferenceSystem(const Game& game) : game_(game), gains_(game.payoffs().size()) {
    for (int i = 0; i < game.players(); ++i) {
      offsets_.push_back(static_cast<int>(player_indices_.size()));
      player_indices_.insert(player_indices_.end(), game.actions(i), i);
      const double scale = detail::compute_gain_scale(game, i).max_gain;
      const std::span<const double> u = game.payoffs(i);
      for (std::size_t p = 0; p < u.size() && scale > 0; ++p)
        gains_[i * u.size() + p] = (u[p] - u[p - game.action_in(p, i) * game.stride(i)]) / scale;
    }
  }

  int size() const { return static_cast<int>(player_indices_.size()); }

  bool has_every_player(unsigned support) const {
    for (int i = 0; i < game_.players(); ++i) {
      if (find_first_action(support, i) >= offsets_[i] + game_.actions(i)) return false;
    }
    return true;
  }

  /// Samples uniformly from the strategies with the given support.
  Vector sample_point(unsigned support, std::mt19937& random) const {
    Vector x(size());
    for (int k = 0; k < size(); ++k)
      x[k] = has_bit(support, k) ? -std::log((static_cast<double>(random()) + 0.5) * 0x1p-32) : 0;
    for (int i = 0; i < game_.players(); ++i) select_player(x, i) /= select_player(x, i).sum();
    return x;
  }

  unsigned find_best_responses(unsigned support, const Vector& x) const {
    const Vector advantages = compute_advantages(support, x);
    unsigned responses = 0;
    for (int k = 0; k < size(); ++k) responses |= advantages[k] >= -kTolerance ? 1U << k : 0;
    return responses;
  }

  /// Newton's method with minimum-norm steps, which also converges on a continuum of solutions.
  std::optional<Solution> solve(Face face, Vector x) const {
    constexpr int kMaxIterationCount = 40;
    Eigen::CompleteOrthogonalDecomposition<Matrix> factorization;
    factorization.setThreshold(kTolerance);
    for (int step = 0; step < kMaxIterationCount; ++step) {
      const Vector residual = compute_residual(face, x);
      // The residual is affine in each entry, so a unit difference is its derivative.
      Matrix jacobian(residual.size(), size());
      for (int k = 0; k < size(); ++k)
        jacobian.col(k) = compute_residual(face, x + Vector::Unit(size(), k)) - residual;
      const Vector update = factorization.compute(jacobian).solve(residual);
      x -= update;
      if (!(update.norm() > 1e-13 && update.norm() < 1e3)) break;
    }
    if (!(compute_residual(face, x).norm() <= kTolerance)) return std::nullopt;
    Solution solution{x, factorization.rank() == size(), true};
    const Vector advantages = compute_advantages(face.support, x);
    for (int k = 0; k < size(); ++k) {
      if (!has_bit(face.support, k)) solution.x[k] = 0;
      if (has_bit(face.support, k) && x[k] <= kTolerance) solution.is_in_simplex = false;
      if (advantages[k] > kTolerance) solution.profitable |= 1U << k;
    }
    for (int i = 0; i < game_.players(); ++i)
      select_player(solution.x, i) /= select_player(solution.x, i).sum();
    return solution;
  }

 private:
  static bool has_bit(unsigned support, int k) { return (support >> k & 1U) != 0; }

  /// The index of the player's first action in `support`.
  int find_first_action(unsigned support, int player) const {
    return offsets_[player] + std::countr_zero(support >> offsets_[player]);
  }

  template <class Entries>
  auto select_player(Entries& x, int player) const -> decltype(x.segment(0, 0)) {
    return x.segment(offsets_[player], game_.actions(player));
  }

  Vector compute_payoffs(const Vector& x) const {
    Vector v = Vector::Zero(size());
    for (std::size_t p = 0; p < game_.profiles(); ++p) {
      for (int i = 0; i < game_.players(); ++i) {
        double term = gains_[i * game_.profiles() + p];
        for (int j = 0; j < game_.players(); ++j)
          term *= j == i ? 1 : x[offsets_[j] + game_.action_in(p, j)];
        v[offsets_[i] + game_.action_in(p, i)] += term;
      }
    }
    return v;
  }

  /// Each action's payoff minus that of its player's first action in `support`.
  Vector compute_advantages(unsigned support, const Vector& x) const {
    const Vector v = compute_payoffs(x);
    return Vector::NullaryExpr(size(), [&](Eigen::Index k) {
      return v[k] - v[find_first_action(support, player_indices_[k])];
    });
  }

  /// Zero if x vanishes outside the support, each strategy sums to 1, and each player's supported
  /// and tight actions have equal payoffs.
  Vector compute_residual(Face face, const Vector& x) const {
    const Vector advantages = compute_advantages(face.support, x);
    Vector residual(size() + std::popcount(face.tight));
    for (int k = 0, next_row = size(); k < size(); ++k) {
      const bool is_first = k == find_first_action(face.support, player_indices_[k]);
      residual[k] = !has_bit(face.support, k) ? x[k]
                    : is_first                ? select_player(x, player_indices_[k]).sum() - 1
                                              : advantages[k];
      if (has_bit(face.tight, k)) residual[next_row++] = advantages[k];
    }
    return residual;
  }

  const Game& game_;
  std::vector<double> gains_;  ///< (u_i(a) - u_i(0; a_-i)) / s_i
  std::vector<int> offsets_, player_indices_;
};

/// Finds the equilibria with one support. If its equations are underdetermined, best-response
/// constraints may reduce the solutions to a point, so each violated one is tried as an equality.
class SupportSearch {
 public:
  SupportSearch(const IndifferenceSystem& equations, unsigned support)
      : equations_(equations), support_(support), random_(support) {
    search_face(0);
  }

  void append_equilibria(std::vector<Equilibrium>& equilibria, const Shape& shape) const {
    for (const Vector& x : equilibria_) {
      equilibria.push_back(
          {split_by_player({x.data(), x.data() + x.size()}, shape),
           (!is_underdetermined_ || equilibria_.size() == 1) && !is_continuum_endpoint(x)});
    }
  }

 private:
  /// Whether x is a limit of equilibria with a larger support. Each best response outside the
  /// support may join the support, remain tight, or become suboptimal.
  bool is_continuum_endpoint(const Vector& x) const {
    const unsigned tied = equations_.find_best_responses(support_, x) & ~support_;
    for (unsigned added = tied; added != 0; added = (added - 1) & tied) {
      const unsigned others = tied & ~added;
      for (unsigned released = others;; released = (released - 1) & others) {
        if (has_continuum_near(x, {support_ | added, others & ~released})) return true;
        if (released == 0) break;
      }
    }
    return false;
  }

  bool has_continuum_near(const Vector& x, Face face) const {
    constexpr int kStartCount = 16;
    constexpr double kRadius = 1e-3;
    std::mt19937 random(face.support);
    for (int start = 0; start < kStartCount; ++start) {
      const auto point =
          equations_.solve(face, x + kRadius * (equations_.sample_point(face.support, random) - x));
      if (!point || point->is_locally_unique || !point->is_in_simplex || point->profitable != 0)
        continue;
      // At a multiple root, Newton's method stops near x, which is not evidence of a continuum.
      const double distance = (point->x - x).norm();
      if (distance > kRadius / 10 && distance < 10 * kRadius) return true;
    }
    return false;
  }

  void search_face(unsigned tight) {
    constexpr int kStartCount = 32;
    // In a game small enough to plot, a continuum is sampled densely.
    constexpr int kContinuumStartCount = 2000;
    constexpr int kMaxPlottedActions = 6;
    if (!visited_faces_.insert(tight).second) return;
    unsigned violated = 0;
    bool is_face_underdetermined = false;
    for (int start = 0; start < kStartCount; ++start) {
      const auto point = solve_from(tight, equations_.sample_point(support_, random_));
      if (!point || point->is_locally_unique) continue;
      is_face_underdetermined = is_underdetermined_ = true;
      violated |= point->profitable;
    }
    for (int k = 0; k < equations_.size(); ++k) {
      if ((violated >> k & 1U) != 0) search_face(tight | 1U << k);
    }
    const int extra_start_count =
        equations_.size() <= kMaxPlottedActions ? kContinuumStartCount : kStartCount;
    // Initial points near known equilibria detect a continuum through them.
    for (int start = 0; is_face_underdetermined && !equilibria_.empty() &&
                        start < extra_start_count && equilibria_.size() < kMaxSampleCount;
         ++start) {
      const double radius = start % 2 == 0 ? 1 : 0.1;
      solve_from(tight, radius * equations_.sample_point(support_, random_) +
                            (1 - radius) * equilibria_[random_() % equilibria_.size()]);
    }
  }

  std::optional<Solution> solve_from(unsigned tight, const Vector& start) {
    auto point = equations_.solve({support_, tight}, start);
    const auto is_duplicate = [&](const Vector& other) {
      return (other - point->x).norm() < (point->is_locally_unique ? 1e-6 : 5e-3);
    };
    if (point && point->is_in_simplex && point->profitable == 0 &&
        std::ranges::none_of(equilibria_, is_duplicate))
      equilibria_.push_back(point->x);
    return point;
  }

  static constexpr std::size_t kMaxSampleCount = 400;

  const IndifferenceSystem& equations_;
  unsigned support_;
  std::mt19937 random_;
  std::set<unsigned> visited_faces_;
  std::vector<Vector> equilibria_;
  bool is_underdetermined_ = false;
};

}  // namespace

void check_equilibrium_search(const Shape& shape) {
  const int limit = shape.size() == 2 ? kMaxTwoPlayerActions : kMaxMultiplayerActions;
  const int action_count = std::reduce(shape.begin(), shape.end());
  require(
      action_count <= limit,
      "--equilibria supports {}-player games with at most {} actions in total, but this one has {}",
      shape.size(), limit, action_count);
}

EquilibriumSet find_equilibria(const Game& game, const std::atomic<bool>* stop) {
  check_equilibrium_search(game.shape());
  detail::check_payoff_range(game);
  if (game.players() == 2) return detail::find_bimatrix_equilibria(game, stop);
  const IndifferenceSystem equations(game);
  std::vector<Equilibrium> equilibria;
  for (unsigned support = 1; support < 1U << equations.size(); ++support) {
    detail::throw_if_stopped(stop);
    if (equations.has_every_player(support))
      SupportSearch(equations, support).append_equilibria(equilibria, game.shape());
  }
  return {std::move(equilibria), false};
}

std::vector<Equilibrium> search_equilibria(const Game& game) {
  return find_equilibria(game).equilibria;
}

}  // namespace ludyn
