#include "ludyn/analysis/harmonic.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/harmonic_condition.hpp"
#include "analysis/minimax.hpp"
#include "ludyn/analysis/decomposition.hpp"

namespace ludyn {
namespace {

using namespace detail;

// Above this column count, the residual is bounded by least squares and not solved exactly.
constexpr std::size_t kMaxExactColumnCount = 200;

// An optimal weight below this fraction of the mean weight is treated as converging to zero.
constexpr double kVanishingWeight = 1e-3;

using Values = std::vector<double>;

// The operation budget of `bound_harmonic_residual`, and limits on its iteration count.
constexpr std::size_t kMaxPayoffReads = 400'000'000;
constexpr std::size_t kMinIterations = 8;
constexpr std::size_t kMaxIterations = 1000;

double compute_squared_norm(const Values& x) {
  return std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
}

void add_scaled(Values& x, double factor, const Values& y) {
  for (std::size_t k = 0; k < x.size(); ++k) x[k] += factor * y[k];
}

Values center_values(Values x) {
  const double mean = compute_sum(x) / x.size();
  for (double& entry : x) entry -= mean;
  return x;
}

/// Sets negative weights to zero, and renormalizes.
Values clip_to_simplex(Values weights) {
  for (double& weight : weights) weight = std::max(weight, 0.0);
  return normalize_weights(std::move(weights));
}

/// Solves the linear program "minimize max |M w| over the simplex" in O(columns^3).
MinimaxBounds solve_harmonic_residual(const HarmonicCondition& condition, double relative_gap = 0) {
  // max |M w| is the largest entry of the stacked vector (M w, -M w).
  const std::size_t row_count = condition.count_rows();
  const auto compute_row = [&](std::size_t k) {
    Values entries = condition.compute_row(k % row_count);
    if (k >= row_count) std::ranges::transform(entries, entries.begin(), std::negate{});
    return entries;
  };
  const auto multiply = [&](std::span<const double> weights) {
    Values values = condition.multiply(weights);
    values.resize(2 * row_count);
    std::transform(values.data(), &values[row_count], &values[row_count], std::negate{});
    return values;
  };
  MinimaxBounds bounds =
      solve_minimax({condition.count_columns(), compute_row, multiply}, relative_gap);
  bounds.low = std::max(bounds.low, 0.0);
  return bounds;
}

/// Conjugate gradients on |M w|^2 subject to sum w = 1. Each clipped iterate gives an upper bound,
/// and its residual vector gives a dual lower bound.
MinimaxBounds bound_harmonic_residual(const HarmonicCondition& condition) {
  const std::size_t iteration_count =
      std::clamp(kMaxPayoffReads / (condition.count_rows() * condition.get_players().size()),
                 kMinIterations, kMaxIterations);
  MinimaxBounds bounds{0, HUGE_VAL, {}};
  Values weights(condition.count_columns(), 1.0 / condition.count_columns());
  Values residuals = condition.multiply(weights);
  Values direction(weights.size());
  double previous_squared_gradient = 1;
  for (std::size_t iteration = 0; iteration < iteration_count; ++iteration) {
    const Values feasible = clip_to_simplex(weights);
    bounds.update_upper_bound(compute_max_norm(condition.multiply(feasible)), feasible);
    const Values transposed = condition.multiply_transposed(residuals);
    bounds.low = std::max(bounds.low, HarmonicCondition::compute_dual_bound(residuals, transposed));

    const Values gradient = center_values(transposed);
    const double squared_gradient = compute_squared_norm(gradient);
    if (squared_gradient <= 1e-8 * compute_squared_norm(transposed)) break;
    for (double& entry : direction) entry *= squared_gradient / previous_squared_gradient;
    add_scaled(direction, -1, gradient);
    const Values change = condition.multiply(direction);
    const double step_size = squared_gradient / compute_squared_norm(change);
    if (!std::isfinite(step_size)) break;
    add_scaled(weights, step_size, direction);
    add_scaled(residuals, step_size, change);
    previous_squared_gradient = squared_gradient;
  }
  return bounds;
}

Harmonicity classify_by_residual(const HarmonicCondition& condition) {
  const bool is_small = condition.count_columns() <= kMaxExactColumnCount;
  const MinimaxBounds residual =
      is_small ? solve_harmonic_residual(condition) : bound_harmonic_residual(condition);
  Harmonicity result{HarmonicVerdict::no, {residual.low, residual.high}, {}, {}};
  if (residual.high > kNearHarmonicTolerance) return result;

  if (residual.high <= condition.get_tolerance() &&
      std::ranges::min(residual.weights) * condition.count_columns() < kVanishingWeight) {
    result.verdict = HarmonicVerdict::zero_weight;
    return result;
  }
  // If many measures are near-optimal, rounding selects an extreme one. A relative gap of 1 gives
  // an interior one.
  result.verdict = HarmonicVerdict::nearly;
  result.near_measure =
      condition.make_measure((is_small ? solve_harmonic_residual(condition, 1) : residual).weights);
  return result;
}

}  // namespace

std::optional<Profile> find_harmonic_measure(const Game& game) {
  return find_harmonic_measure(HarmonicCondition(game));
}

Profile normalize_measure(Profile measure) {
  for (std::vector<double>& weights : measure) {
    const double max_weight = std::ranges::max(weights);  // Prevents overflow in the sum.
    for (double& weight : weights) weight /= max_weight;
    weights = normalize_weights(weights);
  }
  return measure;
}

Harmonicity classify_harmonicity(const Game& game) {
  const HarmonicCondition condition(game);
  const std::optional<Profile> measure = find_harmonic_measure(condition);
  if (!measure) return classify_by_residual(condition);
  const bool is_uniform = *measure == make_uniform_measure(game.shape());
  return {is_uniform ? HarmonicVerdict::uniform : HarmonicVerdict::weighted, {}, measure, {}};
}

}  // namespace ludyn
