// Finds a positive solution of M w = 0 by constraint generation: compute the analytic center of a
// subset of the equations, add the equations that it violates, and repeat. A center that violates
// none is the center of the whole system.
#include <algorithm>
#include <cmath>

#include "analysis/harmonic_condition.hpp"
#include "analysis/null_space.hpp"
#include "ludyn/analysis/decomposition.hpp"

namespace ludyn::detail {
namespace {

using Weights = std::vector<double>;
using Player = HarmonicCondition::Player;

// Equations are added in blocks, so that elimination is mostly matrix products.
constexpr std::size_t kBlockRows = 64;
constexpr std::size_t kBlockEntries = std::size_t{1} << 23;

// A weight below this multiple of the tolerance, relative to the total, may count as zero.
constexpr double kZeroWeightFactor = 10;

// Bounds the ratio of two players' s_i when choosing among several valid measures.
constexpr double kMinCost = 1e-8;

/// Sets all of each player's columns to `value(player)`.
template <class Function>
Weights make_player_weights(const HarmonicCondition& condition, Function value) {
  Weights weights;
  for (const Player& player : condition.get_players())
    weights.insert(weights.end(), player.axis.action_count, value(player));
  return weights;
}

/// The minimum of the players' masses, divided by their mean.
double compute_min_mass_ratio(const HarmonicCondition& condition, std::span<const double> weights) {
  double min_mass = HUGE_VAL;
  for (const Player& player : condition.get_players()) {
    min_mass = std::min(
        min_mass, compute_sum(weights.subspan(player.first_column, player.axis.action_count)));
  }
  return min_mass * condition.get_players().size() / compute_sum(weights);
}

/// Whether the residual is within tolerance relative to the smallest mass, up to rounding error.
bool is_valid_for_all_players(const HarmonicCondition& condition, const Weights& weights) {
  return compute_max_norm(condition.multiply(weights)) / compute_sum(weights) <=
         condition.get_tolerance() * compute_min_mass_ratio(condition, weights) + kRoundoff;
}

/// Fast rejection: for most non-harmonic games, z = M 1 gives a positive dual bound.
bool has_infeasibility_certificate(const HarmonicCondition& condition) {
  const std::vector<double> residuals = condition.multiply(Weights(condition.count_columns(), 1));
  return HarmonicCondition::compute_dual_bound(
             residuals, condition.multiply_transposed(residuals)) > condition.get_tolerance();
}

class MeasureSearch {
 public:
  explicit MeasureSearch(const HarmonicCondition& condition)
      : condition_(condition),
        null_space_(condition.count_columns()),
        block_size_(
            std::clamp<std::size_t>(kBlockEntries / condition.count_columns(), 1, kBlockRows)),
        min_safe_pivot_(
            std::clamp(10 * condition.get_tolerance() * condition.count_columns(), 1e-5, 0.05)) {
    add_equations(
        select_top_indices(compute_residuals(Weights(condition.count_columns(), 1)), block_size_),
        min_safe_pivot_);
    add_equations(list_initial_profiles(), min_safe_pivot_);
  }

  bool is_unique() const { return null_space_.get_dimension() == 1; }

  /// The positive solution that maximizes sum log w for a fixed <cost, w>.
  std::optional<Weights> find_center(const Weights& cost) {
    while (auto weights = null_space_.find_analytic_center(
               cost, kZeroWeightFactor * condition_.get_tolerance())) {
      const std::vector<double> residuals = compute_residuals(*weights);
      const std::vector<std::size_t> violated = select_top_indices(residuals, block_size_);
      if (residuals[violated.front()] <= condition_.get_tolerance() * compute_sum(*weights))
        return weights;
      if (!add_equations(violated, min_safe_pivot_) && !add_equations({violated.front()}, 0)) break;
    }
    return std::nullopt;
  }

 private:
  std::vector<double> compute_residuals(const Weights& weights) const {
    std::vector<double> residuals = condition_.multiply(weights);
    for (double& residual : residuals) residual = std::abs(residual);
    return residuals;
  }

  /// Profile 0 and its unilateral deviations, whose equations almost always span the row space. The
  /// rank along one player's axis is at most 2 plus the other players' column count.
  std::vector<std::size_t> list_initial_profiles() const {
    std::vector<std::size_t> profiles = {0};
    for (const Player& player : condition_.get_players()) {
      const std::size_t action_count = player.axis.action_count;
      for (std::size_t a = 1;
           a < std::min(action_count, condition_.count_columns() - action_count + 2); ++a) {
        profiles.push_back(a * player.axis.stride);
      }
    }
    return profiles;
  }

  /// Adds the equations of `profiles`. Returns whether the null space's dimension decreased.
  bool add_equations(const std::vector<std::size_t>& profiles, double min_pivot) {
    const std::size_t old_dimension = null_space_.get_dimension();
    for (std::size_t begin = 0; begin < profiles.size(); begin += block_size_) {
      std::vector<double> rows;
      for (std::size_t k = begin; k < std::min(begin + block_size_, profiles.size()); ++k)
        rows.append_range(condition_.compute_row(profiles[k]));
      null_space_.add_equations(rows, min_pivot);
    }
    return null_space_.get_dimension() < old_dimension;
  }

  const HarmonicCondition& condition_;
  NullSpace null_space_;
  std::size_t block_size_;
  /// A smaller pivot may be rounding error, so it is accepted only from a violated equation.
  double min_safe_pivot_;
};

}  // namespace

std::optional<Profile> find_harmonic_measure(const HarmonicCondition& condition) {
  if (condition.get_players().empty()) return make_uniform_measure(condition.get_shape());
  const auto [smallest, largest] =
      std::ranges::minmax_element(condition.get_players(), {}, &Player::max_gain);
  const Weights uniform = make_player_weights(
      condition,
      [unit = largest->max_gain](const Player& player) { return player.max_gain / unit; });
  const bool is_uniform_valid = is_valid_for_all_players(condition, uniform);
  const bool has_negligible_player =
      kGainTolerance * compute_min_mass_ratio(condition, uniform) < kRoundoff;
  if (is_uniform_valid && !has_negligible_player)
    return make_uniform_measure(condition.get_shape());
  if (has_infeasibility_certificate(condition)) return std::nullopt;

  // Existence is decided with equal costs, so that it is independent of the payoff units.
  MeasureSearch search(condition);
  const std::optional<Weights> valid = search.find_center(Weights(condition.count_columns(), 1));
  if (!valid) return std::nullopt;
  if (is_uniform_valid) return make_uniform_measure(condition.get_shape());
  if (search.is_unique()) return condition.make_measure(*valid);

  // The total mass of mu is sum w_ib / s_i.
  const std::optional<Weights> canonical = search.find_center(
      make_player_weights(condition, [unit = smallest->max_gain](const Player& player) {
        return std::max(unit / player.max_gain, kMinCost);
      }));
  return condition.make_measure(
      canonical && is_valid_for_all_players(condition, *canonical) ? *canonical : *valid);
}

}  // namespace ludyn::detail
