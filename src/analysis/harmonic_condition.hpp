#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/payoff_tables.hpp"

namespace ludyn::detail {

/// The harmonic condition as M w = 0, with each player's payoffs normalized separately.
///
/// M[a, ib] = (u_i(a) - u_i(b; a_-i)) / s_i for each profile a and each action b of each player i
/// whose maximum gain s_i is positive, so w_ib = s_i mu_ib. M is never stored, and a matrix-vector
/// product takes O(players x profiles).
class HarmonicCondition {
 public:
  struct Player {
    int index;
    math::Axis axis;
    std::size_t first_column;
    double max_gain;
    /// (u_i(a) - min_b u_i(b; a_-i)) / s_i for each profile a.
    std::vector<double> gains;
  };

  explicit HarmonicCondition(const Game& game);

  const Shape& get_shape() const { return shape_; }
  std::size_t count_rows() const { return row_count_; }
  std::size_t count_columns() const { return column_count_; }
  /// The players with s_i > 0.
  const std::vector<Player>& get_players() const { return players_; }
  /// The maximum residual that counts as zero, for weights that sum to 1.
  double get_tolerance() const { return tolerance_; }

  std::vector<double> compute_row(std::size_t profile) const;
  std::vector<double> multiply(std::span<const double> weights) const;
  std::vector<double> multiply_transposed(std::span<const double> z) const;

  /// A lower bound on max |M w| over the simplex, from any z and `transposed` = M^T z.
  static double compute_dual_bound(std::span<const double> z, std::span<const double> transposed);

  /// Converts w to mu, with total mass 1 unless a weight would underflow. The actions of a player
  /// with s_i = 0 get the mean weight.
  Profile make_measure(std::span<const double> weights) const;

 private:
  Shape shape_;
  std::vector<Player> players_;
  std::size_t row_count_;
  std::size_t column_count_ = 0;
  double tolerance_ = kGainTolerance;
};

/// The measure that `find_harmonic_measure` documents, or nullopt if the game is not harmonic.
std::optional<Profile> find_harmonic_measure(const HarmonicCondition& condition);

}  // namespace ludyn::detail
