// Traversal of a game's payoff tables, and the tolerances for comparing payoffs.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "ludyn/error.hpp"
#include "ludyn/game.hpp"
#include "ludyn/math/game/hodge.hpp"

namespace ludyn::detail {

using math::for_each_line;
using math::Index;

/// The rounding error of arithmetic on a table, relative to its largest absolute entry.
inline constexpr double kRoundoff = 64 * std::numeric_limits<double>::epsilon();

/// The tolerance of an identity among gains, relative to the player's maximum gain.
inline constexpr double kGainTolerance = 1e-10;

/// The view refers to the game's shape, and must not outlive it.
inline math::Grid make_grid(const Game& game) { return {game.players(), game.shape().data()}; }
inline math::Axis make_axis(const Game& game, int player) { return make_grid(game).axis(player); }

/// The range of `table` along one line of `axis`: table[first], table[first + stride], ...
struct LineRange {
  double min, max;

  LineRange(std::span<const double> table, math::Axis axis, Index first)
      : min(table[first]), max(min) {
    for (int a = 1; a < axis.action_count; ++a) {
      min = std::min(min, table[first + a * axis.stride]);
      max = std::max(max, table[first + a * axis.stride]);
    }
  }
};

inline double compute_sum(std::span<const double> values) {
  return std::ranges::fold_left(values, 0.0, std::plus{});
}

/// Divides `weights` by their sum.
inline std::vector<double> normalize_weights(std::vector<double> weights) {
  const double sum = compute_sum(weights);
  for (double& weight : weights) weight /= sum;
  return weights;
}

inline void throw_if_stopped(const std::atomic<bool>* stop) {
  if (stop != nullptr && *stop) throw Interrupted();
}

double compute_max_norm(std::span<const double> values);

/// The indices of the `count` largest values, in decreasing order of value.
std::vector<std::size_t> select_top_indices(std::span<const double> values, std::size_t count);

/// Throws InputError for payoffs so large that their sums could overflow.
void check_payoff_range(const Game& game);

struct GainScale {
  /// s_i, the player's maximum gain from a unilateral deviation.
  double max_gain = 0;
  /// A bound on the rounding error of a gain, divided by s_i. It grows with the payoffs' offset.
  double relative_error = 0;
};

GainScale compute_gain_scale(const Game& game, int player);

/// The probability of each profile of players [begin, end) under the independent strategies x.
std::vector<double> make_product_distribution(const Profile& x, int begin, int end);

/// The action names of a profile, such as "Heads, Tails".
std::string format_profile(const Game& game, std::size_t profile);

}  // namespace ludyn::detail
