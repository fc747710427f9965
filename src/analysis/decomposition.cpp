#include "ludyn/analysis/decomposition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/option_checks.hpp"
#include "analysis/payoff_tables.hpp"
#include "ludyn/analysis/harmonic.hpp"
#include "ludyn/error.hpp"

namespace ludyn {
namespace {

using namespace detail;
using Axis = math::WeightedAxis<double>;

// The rounding error of the player with the largest mass is amplified by the mass ratio. A second
// pass over the harmonic part removes it, for ratios up to kMaxMassRatio.
constexpr double kMaxSinglePassMassRatio = 16;
constexpr double kMaxMassRatio = 1e15;

/// Flattens the measure, and scales its maximum into [1, 2) by a power of two, which is exact.
std::vector<double> scale_weights(const Profile& measure) {
  std::vector<double> weights = flatten(measure);
  const int exponent = std::ilogb(std::ranges::max(weights));
  for (double& weight : weights) weight = std::ldexp(weight, -exponent);
  return weights;
}

double check_mass_ratio(math::Grid grid, const std::vector<double>& weights) {
  std::vector<double> masses(grid.player_count);
  for (int i = 0; i < grid.player_count; ++i) masses[i] = Axis(grid, weights.data(), i).mass;
  const double ratio = std::ranges::max(masses) / std::ranges::min(masses);
  if (ratio <= kMaxMassRatio) return ratio;
  throw InputError(fmt::format(
      "the measure gives two players a mass ratio of {:.3g}, but an accurate decomposition "
      "requires at most {:g}",
      ratio, kMaxMassRatio));
}

/// Replaces `payoffs` by their harmonic part, and returns the potential function phi.
std::vector<double> remove_potential(math::Grid grid, const std::vector<double>& weights,
                                     std::vector<double>& payoffs) {
  const int pass_count = check_mass_ratio(grid, weights) > kMaxSinglePassMassRatio ? 2 : 1;
  std::vector<double> phi(grid.profile_count());
  std::vector<double> removed(phi.size());
  std::vector<double> scratch(phi.size());
  for (int pass = 0; pass < pass_count; ++pass) {
    math::split_harmonic<double>(grid, weights.data(), payoffs.data(), removed.data(),
                                 scratch.data());
    std::ranges::transform(phi, removed, phi.begin(), std::plus{});
  }
  return phi;
}

/// P_i phi for every player.
std::vector<double> make_potential_payoffs(math::Grid grid, const std::vector<double>& weights,
                                           const std::vector<double>& phi) {
  std::vector<double> payoffs;
  payoffs.reserve(grid.player_count * phi.size());
  for (int i = 0; i < grid.player_count; ++i) {
    payoffs.insert(payoffs.end(), phi.begin(), phi.end());
    math::subtract_mean(Axis(grid, weights.data(), i), &payoffs[i * phi.size()]);
  }
  return payoffs;
}

/// u_i - P_i u_i for every player, exactly constant along the player's own axis.
std::vector<double> make_nonstrategic_payoffs(const Game& game,
                                              const std::vector<double>& weights) {
  std::vector<double> payoffs = game.payoffs();
  for (int i = 0; i < game.players(); ++i) {
    const Axis axis(make_grid(game), weights.data(), i);
    for_each_line(axis, [&](Index first) {
      double* line = &payoffs[i * axis.profile_count + first];
      const double mean = line[0] + axis.compute_mean_offset(line, line[0]);
      for (int a = 0; a < axis.action_count; ++a) line[a * axis.stride] = mean;
    });
  }
  return payoffs;
}

Game make_part(const Game& game, const char* part, std::vector<double> payoffs) {
  Names names = game.names();
  names.title = fmt::format("{}{}{} part", names.title, names.title.empty() ? "" : ", ", part);
  return {game.shape(), std::move(payoffs), std::move(names)};
}

/// sqrt(sum_i m_i E[u_i^2]) under the normalized measure, up to a measure-dependent factor.
double compute_weighted_norm(const Game& part, const Profile& measure) {
  const double unit = compute_max_norm(part.payoffs());  // Prevents overflow in the squares.
  if (unit == 0) return 0;
  const std::vector<double> weights = scale_weights(measure);
  const std::vector<double> probabilities =
      make_product_distribution(normalize_measure(measure), 0, part.players());
  double sum = 0;
  for (int i = 0; i < part.players(); ++i) {
    const std::span<const double> payoffs = part.payoffs(i);
    double mean_square = 0;
    for (std::size_t a = 0; a < payoffs.size(); ++a)
      mean_square += probabilities[a] * (payoffs[a] / unit) * (payoffs[a] / unit);
    sum += Axis(make_grid(part), weights.data(), i).mass * mean_square;
  }
  return unit * std::sqrt(sum);
}

}  // namespace

Profile make_uniform_measure(const Shape& shape) {
  Profile measure;
  for (const int action_count : shape) measure.emplace_back(action_count, 1.0);
  return measure;
}

Decomposition decompose(const Game& game, const Profile& measure) {
  check_payoff_range(game);
  check_measure(measure, game.shape());
  const std::vector<double> weights = scale_weights(measure);
  std::vector<double> harmonic = game.payoffs();
  std::vector<double> phi = remove_potential(make_grid(game), weights, harmonic);

  // Set a part that is only rounding error to zero. If it were saved and analyzed again,
  // normalization would turn the error into a nontrivial game.
  const double potential_norm = compute_max_norm(phi);
  const double harmonic_norm = compute_max_norm(harmonic);
  if (potential_norm <= kRoundoff * harmonic_norm) std::ranges::fill(phi, 0.0);
  if (harmonic_norm <= kRoundoff * potential_norm) std::ranges::fill(harmonic, 0.0);

  return {
      measure, make_part(game, "potential", make_potential_payoffs(make_grid(game), weights, phi)),
      make_part(game, "harmonic", std::move(harmonic)),
      make_part(game, "non-strategic", make_nonstrategic_payoffs(game, weights)), std::move(phi)};
}

Decomposition decompose(const Game& game) {
  return decompose(game, make_uniform_measure(game.shape()));
}

std::optional<double> compute_potentialness(const Game& game) {
  return compute_potentialness(decompose(game));
}

std::optional<double> compute_potentialness(const Decomposition& parts) {
  const double potential = compute_weighted_norm(parts.potential, parts.measure);
  const double harmonic = compute_weighted_norm(parts.harmonic, parts.measure);
  if (potential + harmonic == 0) return std::nullopt;
  return potential / (potential + harmonic);
}

bool is_potential(const Game& game) { return is_potential(game, decompose(game)); }

bool is_potential(const Game& game, const Decomposition& parts) {
  // The tolerance is relative to the smallest s_i, plus the largest absolute rounding error.
  double min_gain = HUGE_VAL;
  double rounding_error = 0;
  for (int i = 0; i < game.players(); ++i) {
    const GainScale scale = compute_gain_scale(game, i);
    if (scale.max_gain > 0) min_gain = std::min(min_gain, scale.max_gain);
    rounding_error = std::max(rounding_error, scale.relative_error * scale.max_gain);
  }
  return compute_max_norm(parts.harmonic.payoffs()) <= kGainTolerance * min_gain + rounding_error;
}

}  // namespace ludyn
