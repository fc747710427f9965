#include "analysis/harmonic_condition.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ludyn::detail {
namespace {

std::vector<double> normalize_payoffs(std::span<const double> payoffs, math::Axis axis,
                                      double unit) {
  std::vector<double> gains(payoffs.size());
  for_each_line(axis, [&](Index first) {
    const double min_payoff = LineRange(payoffs, axis, first).min;
    for (int b = 0; b < axis.action_count; ++b)
      gains[first + b * axis.stride] = (payoffs[first + b * axis.stride] - min_payoff) / unit;
  });
  return gains;
}

}  // namespace

HarmonicCondition::HarmonicCondition(const Game& game)
    : shape_(game.shape()), row_count_(game.profiles()) {
  check_payoff_range(game);
  for (int i = 0; i < game.players(); ++i) {
    const auto [gain, relative_error] = compute_gain_scale(game, i);
    if (gain == 0) continue;
    const math::Axis axis = make_axis(game, i);
    players_.push_back(
        {i, axis, column_count_, gain, normalize_payoffs(game.payoffs(i), axis, gain)});
    column_count_ += axis.action_count;
    tolerance_ = std::max(tolerance_, relative_error);
  }
}

std::vector<double> HarmonicCondition::compute_row(std::size_t profile) const {
  std::vector<double> entries;
  entries.reserve(column_count_);
  for (const Player& player : players_) {
    const auto [actions, stride, profiles] = player.axis;
    const std::size_t first = profile - profile / stride % actions * stride;
    for (int b = 0; b < actions; ++b)
      entries.push_back(player.gains[profile] - player.gains[first + b * stride]);
  }
  return entries;
}

std::vector<double> HarmonicCondition::multiply(std::span<const double> weights) const {
  std::vector<double> residuals(row_count_);
  for (const Player& player : players_) {
    const math::Axis axis = player.axis;
    const double* block = &weights[player.first_column];
    const double mass = std::accumulate(block, block + axis.action_count, 0.0);
    for_each_line(axis, [&](Index first) {
      const double* gains = &player.gains[first];
      double weighted = 0;
      for (int b = 0; b < axis.action_count; ++b) weighted += block[b] * gains[b * axis.stride];
      for (int a = 0; a < axis.action_count; ++a)
        residuals[first + a * axis.stride] += mass * gains[a * axis.stride] - weighted;
    });
  }
  return residuals;
}

std::vector<double> HarmonicCondition::multiply_transposed(std::span<const double> z) const {
  std::vector<double> product(column_count_);
  for (const Player& player : players_) {
    const math::Axis axis = player.axis;
    double* block = &product[player.first_column];
    for_each_line(axis, [&](Index first) {
      const double* gains = &player.gains[first];
      double total = 0;
      double weighted = 0;
      for (int a = 0; a < axis.action_count; ++a) {
        total += z[first + a * axis.stride];
        weighted += z[first + a * axis.stride] * gains[a * axis.stride];
      }
      for (int b = 0; b < axis.action_count; ++b)
        block[b] += weighted - total * gains[b * axis.stride];
    });
  }
  return product;
}

double HarmonicCondition::compute_dual_bound(std::span<const double> z,
                                             std::span<const double> transposed) {
  // |z|_1 max |M w| >= <z, M w> >= min M^T z.
  double norm = 0;
  for (const double entry : z) norm += std::abs(entry);
  return norm == 0 ? 0 : std::max(0.0, std::ranges::min(transposed) / norm);
}

Profile HarmonicCondition::make_measure(std::span<const double> weights) const {
  // Dividing by the geometric mean of the extreme s_i prevents overflow and underflow.
  const auto [smallest, largest] = std::ranges::minmax_element(players_, {}, &Player::max_gain);
  const double unit = std::sqrt(smallest->max_gain) * std::sqrt(largest->max_gain);
  Profile measure(shape_.size());
  for (const Player& player : players_) {
    for (const double weight : weights.subspan(player.first_column, player.axis.action_count))
      measure[player.index].push_back(weight * (unit / player.max_gain));
  }
  const std::vector<double> flat_measure = flatten(measure);
  const double mean = compute_sum(flat_measure) / flat_measure.size();
  const double mass = mean * std::reduce(shape_.begin(), shape_.end());
  const bool underflows = std::ranges::any_of(
      flat_measure, [&](double weight) { return weight > 0 && !std::isnormal(weight / mass); });
  for (std::size_t i = 0; i < shape_.size(); ++i) {
    measure[i].resize(shape_[i], mean);
    for (double& weight : measure[i]) weight /= underflows ? 1 : mass;
  }
  return measure;
}

}  // namespace ludyn::detail
