// Game-theoretic definitions, evaluated profile by profile as an oracle for the library.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "ludyn/game.hpp"

namespace ludyn::test {

/// Returns the index of the profile in which `player` has switched to `action`.
inline std::size_t apply_deviation(const Game& game, std::size_t profile, int player, int action) {
  return profile + (action - game.action_in(profile, player)) * game.stride(player);
}

/// u_i(b; a_-i) - u_i(a).
inline double compute_deviation_gain(const Game& game, std::size_t profile, int player,
                                     int action) {
  return game.payoffs(player)[apply_deviation(game, profile, player, action)] -
         game.payoffs(player)[profile];
}

inline Profile make_unit_measure(const Shape& shape) {
  Profile measure;
  for (const int action_count : shape) measure.emplace_back(action_count, 1.0);
  return measure;
}

/// max_a |sum_i sum_b mu_ib (u_i(a) - u_i(b; a_-i))|.
inline double compute_max_harmonic_residual(const Game& game, const Profile& measure) {
  double maximum = 0;
  for (std::size_t a = 0; a < game.profiles(); ++a) {
    double sum = 0;
    for (int i = 0; i < game.players(); ++i) {
      for (int b = 0; b < game.actions(i); ++b)
        sum += measure[i][b] * compute_deviation_gain(game, a, i, b);
    }
    maximum = std::max(maximum, std::abs(sum));
  }
  return maximum;
}

/// The maximum sum of gains around a 4-cycle of deviations. It is zero in potential games.
inline double compute_max_circulation(const Game& game) {
  double maximum = 0;
  for (std::size_t a = 0; a < game.profiles(); ++a) {
    for (int i = 0; i < game.players(); ++i) {
      for (int j = 0; j < i; ++j) {
        const double i_first = compute_deviation_gain(game, a, i, 0) +
                               compute_deviation_gain(game, apply_deviation(game, a, i, 0), j, 0);
        const double j_first = compute_deviation_gain(game, a, j, 0) +
                               compute_deviation_gain(game, apply_deviation(game, a, j, 0), i, 0);
        maximum = std::max(maximum, std::abs(i_first - j_first));
      }
    }
  }
  return maximum;
}

inline double compute_max_abs_payoff(const Game& game) {
  const auto [min_payoff, max_payoff] = std::ranges::minmax(game.payoffs());
  return std::max(-min_payoff, max_payoff);
}

}  // namespace ludyn::test
