#include <algorithm>

#include "ludyn/math/observers/tangents.hpp"
#include "reference/simulation.hpp"

namespace ludyn::reference {

void Simulation::write_tangents(const math::OutputColumns& at) const {
  const Vector& log_growth = trajectory_->get_log_growth();
  const double growth = compute_sum(log_growth);
  row_.write(at.stretch, [&] { return Vector(log_growth); });
  row_.write(at.log_weight,
             [&] { return growth + trajectory_->compute_log_density() - initial_log_density_; });
  row_.write(at.score_weights, [&] {
    const double start = -initial_log_density_;
    return Vector{start + growth, start, start + growth / 2};
  });
  if (at.exponents == math::kAbsent) return;

  const int direction_count = params_.tangents.direction_count;
  Vector exponents = scale_vector(
      add_scaled(log_growth, -1, row_.read(at.stretch_before, direction_count)), 1 / at.window);
  for (int d = 0; written_ && d < direction_count; ++d) {
    if (written_->has_collapsed(d, at.window)) exponents[d] = -INFINITY;
  }

  const int score_count =
      written_ ? direction_count
               : std::min(direction_count, params_.total_action_count - params_.player_count);
  const int diagonal_dimension = static_cast<int>(trajectory_->get_diagonal_dimension());
  const int tangential_count =
      diagonal_dimension > 0 ? std::min(diagonal_dimension, score_count) : score_count;
  for (const auto& [first, last] : {std::pair{0, tangential_count},
                                    {tangential_count, score_count},
                                    {score_count, direction_count}})
    std::sort(exponents.begin() + first, exponents.begin() + last, std::greater{});
  std::replace_if(
      exponents.begin() + score_count, exponents.end(),
      [](double exponent) { return exponent < std::log(0x1p-26); }, -INFINITY);
  row_.write(at.exponent_sum, [&] { return compute_sum(std::span(exponents).first(score_count)); });
  Vector transverse(score_count, NAN);
  std::swap_ranges(transverse.begin() + tangential_count, transverse.end(),
                   exponents.begin() + tangential_count);
  row_.write(at.exponents, [&] { return exponents; });
  row_.write(at.transverse_exponents, [&] { return transverse; });
  exponents.resize(tangential_count);
  row_.write(at.exponent_change, [&] {
    const Vector before = row_.read(at.exponents_before, tangential_count);
    double change = 0;
    for (int d = 0; d < tangential_count; ++d) {
      if (exponents[d] != before[d]) change = std::max(change, std::abs(exponents[d] - before[d]));
    }
    return change;
  });
  row_.write(at.rest_residual, [&] { return compute_rest_residual(); });
  if (at.chaotic != math::kAbsent) classify_orbit(at, exponents[0]);
}

double Simulation::compute_rest_residual() const {
  const Vector residuals = events_.compute_residuals(trajectory_->compute_strategies(), true);
  double residual = 0;
  for (int i = 0; i < params_.player_count; ++i) {
    const bool has_discount = engine::RunSpec::get_entry(learning_.discount, i) > 0;
    residual = std::max(residual, residuals[i] / (has_discount ? 1 : params_.player[i].scale));
  }
  return residual;
}

double Simulation::estimate_slowest_rate() const {
  const Vector x = trajectory_->compute_strategies();
  Vector perturbed = x;
  for (std::size_t k = 0; k < x.size(); ++k) perturbed[k] *= math::get_tilt(static_cast<int>(k));
  perturbed = formulas_.scale_by_player(
      perturbed, [&](int i) { return 1 / compute_sum(formulas_.slice(i, perturbed)); });
  Vector squares = formulas_.compute_advantages(
      x, add_scaled(formulas_.compute_payoffs(perturbed), -1, formulas_.compute_payoffs(x)));
  for (std::size_t k = 0; k < x.size(); ++k) squares[k] *= squares[k] * x[k];
  double min_rate = INFINITY;
  for (int i = 0; i < params_.player_count; ++i) {
    const double rate = std::sqrt(compute_sum(formulas_.slice(i, squares)));
    if (rate > 1e-12 * params_.player[i].scale)
      min_rate = std::min(min_rate, rate * get_learning_rate(learning_, i));
  }
  return std::isfinite(min_rate) ? min_rate : 0;
}

void Simulation::classify_orbit(const math::OutputColumns& at, double exponent) const {
  const double residual = compute_rest_residual();
  const double time_scales =
      std::min(at.chaos.time_scales, at.chaos.time_scales_per_rate * estimate_slowest_rate());
  const double growth = exponent * at.window;
  const double early_growth = row_.read(at.exponents_before, 1)[0] * at.chaos.early_window;
  const double late_growth = growth - early_growth;
  const bool is_regular = at.chaos.is_planar || exponent == -INFINITY || residual <= 1e-9 ||
                          late_growth < -at.chaos.min_contraction ||
                          (time_scales >= 2e4 && growth <= std::log(time_scales) &&
                           exponent <= at.threshold && late_growth <= 2);
  const bool is_chaotic = !is_regular && exponent > at.threshold && late_growth > 0 &&
                          2 * late_growth >= early_growth &&
                          std::min(residual, row_.read(at.rest_residual_before, 1)[0]) > 1e-3;
  row_.write(at.chaotic, [&] { return to_indicator(is_chaotic); });
  row_.write(at.regular, [&] { return to_indicator(is_regular); });
  row_.write(at.undecided, [&] { return to_indicator(!is_chaotic && !is_regular); });
}

}  // namespace ludyn::reference
