#include "ludyn/analysis/guarantees.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/payoff_tables.hpp"
#include "support/require.hpp"

namespace ludyn {
namespace {

using namespace detail;

// Relative tolerance on the theorem's step size, for rounding error in the measure.
constexpr double kStepTolerance = 1e-9;

void check_one_per_player(std::span<const double> values, std::size_t player_count,
                          const char* name) {
  require(values.size() == player_count,
          "{} has {} values, but the game has {} players; give one per player", name, values.size(),
          player_count);
}

void check_regularizers(const std::vector<double>& q, int player_count) {
  check_one_per_player(q, player_count, "q");
  for (const double index : q) {
    require(index >= 0 && index <= 2, "a regularizer has q = {}, but q must be from 0 to 2", index);
  }
}

/// L_i: half the maximum change of i's centered payoff when one other player deviates.
double compute_lipschitz_modulus(const Game& game, int player) {
  const std::vector<double> ones(game.total_actions(), 1.0);
  std::vector<double> centered(game.payoffs(player).begin(), game.payoffs(player).end());
  math::subtract_mean(math::WeightedAxis<double>(make_grid(game), ones.data(), player),
                      centered.data());
  double max_change = 0;
  for (int other = 0; other < game.players(); ++other) {
    if (other == player) continue;
    const math::Axis axis = make_axis(game, other);
    for_each_line(axis, [&](Index first) {
      const LineRange range(centered, axis, first);
      max_change = std::max(max_change, range.max - range.min);
    });
  }
  return max_change / 2;
}

NotApplicable explain_not_harmonic(const Harmonicity& classification) {
  if (classification.verdict == HarmonicVerdict::nearly) {
    return {fmt::format("the game is only nearly harmonic, with residual {}{:.2g}",
                        classification.miss.is_exact() ? "" : "at most ",
                        classification.miss.high)};
  }
  return {"the game is not harmonic for any measure"};
}

}  // namespace

std::variant<Guarantee, NotApplicable> compute_ftrl_plus_guarantee(const Game& game,
                                                                   const std::vector<double>& q) {
  return compute_ftrl_plus_guarantee(game, q, classify_harmonicity(game));
}

std::variant<Guarantee, NotApplicable> compute_ftrl_plus_guarantee(
    const Game& game, const std::vector<double>& q, const Harmonicity& classification) {
  check_regularizers(q, game.players());
  if (!classification.measure) return explain_not_harmonic(classification);
  Guarantee guarantee{*classification.measure, q, {}, {}, {}};
  double max_modulus = 0;  // max_j m_j L_j
  for (int i = 0; i < game.players(); ++i) {
    const std::vector<double>& weights = guarantee.measure[i];
    const double mass = compute_sum(weights);
    guarantee.lipschitz.push_back(compute_lipschitz_modulus(game, i));
    guarantee.convexity.push_back(std::min(1.0, std::pow(game.actions(i), 1 - q[i])));
    guarantee.eta.push_back(mass * guarantee.convexity[i]);
    max_modulus = std::max(max_modulus, mass * guarantee.lipschitz[i]);
  }
  if (max_modulus == 0)
    return NotApplicable{"no player gains by deviating, so every point is stationary"};
  for (double& eta : guarantee.eta) eta /= 2 * (game.players() + 2) * max_modulus;
  return guarantee;
}

std::vector<double> RegretForm::operator()(std::span<const double> ranges) const {
  std::vector<double> bounds(coefficients.size());
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    for (std::size_t j = 0; j < bounds.size(); ++j) {
      if (coefficients[i][j] != 0) bounds[i] += coefficients[i][j] * ranges[j];
    }
  }
  return bounds;
}

std::variant<RegretForm, NotApplicable> make_regret_form(const Guarantee& guarantee,
                                                         const std::vector<double>& eta) {
  const std::size_t player_count = guarantee.eta.size();
  check_one_per_player(eta, player_count, "eta");
  for (std::size_t i = 0; i < player_count; ++i) {
    if (!(eta[i] > 0 && eta[i] <= guarantee.eta[i] * (1 + kStepTolerance))) {
      return NotApplicable{fmt::format("player {}'s step size is {}, but must be in (0, {:.10g}]",
                                       i + 1, eta[i], guarantee.eta[i])};
    }
    if (guarantee.q[i] == 0 && guarantee.measure[i].size() > 1) {
      return NotApplicable{
          fmt::format("player {} uses the log-barrier, whose range is infinite", i + 1)};
    }
  }
  const std::vector<double>& lipschitz = guarantee.lipschitz;
  RegretForm form{std::vector(player_count, std::vector<double>(player_count))};
  for (std::size_t i = 0; i < player_count; ++i) {
    for (std::size_t j = 0; j < player_count; ++j) {
      if (lipschitz[j] == 0) continue;
      form.coefficients[i][j] = 2 * lipschitz[i] / ((player_count + 2) * eta[j] * lipschitz[j]);
    }
    form.coefficients[i][i] += 1 / eta[i];
  }
  return form;
}

// F(., y) is convex, so it is largest at a vertex, where h = 0. With the scores
// y_a = (x_a^(q-1) - 1) / (q - 1), h(x) = <y, x> / q and F(e_a, y) = (1 - 1/q) <y, x> - y_a.
double compute_coupling_range(double q, std::span<const double> strategy) {
  if (strategy.size() == 1) return 0;
  const double min_probability = std::ranges::min(strategy);
  if (q == 0 || (q <= 1 && min_probability == 0)) return HUGE_VAL;
  const auto compute_score = [q](double x) {
    return q == 1 ? std::log(x) : std::expm1((q - 1) * std::log(x)) / (q - 1);
  };
  double mean_score = 0;
  for (const double x : strategy) mean_score += x * compute_score(x);
  return (1 - 1 / q) * mean_score - compute_score(min_probability);
}

std::variant<std::vector<double>, NotApplicable> compute_regret_bound(
    const Guarantee& guarantee, const std::vector<double>& eta, const Profile& start) {
  const Profile x = validate_strategies(start, get_profile_shape(guarantee.measure), "the start");
  const std::variant<RegretForm, NotApplicable> form = make_regret_form(guarantee, eta);
  if (const auto* not_applicable = std::get_if<NotApplicable>(&form)) return *not_applicable;
  std::vector<double> ranges(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) {
    ranges[i] = compute_coupling_range(guarantee.q[i], x[i]);
    if (!std::isfinite(ranges[i])) {
      return NotApplicable{
          fmt::format("player {} starts on an invariant face of the simplex", i + 1)};
    }
  }
  return std::get<RegretForm>(form)(ranges);
}

}  // namespace ludyn
