#include "reference/game_properties.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/formulas.hpp"

namespace ludyn::reference {
namespace {

/// Calls body(other) for each profile that differs from `profile` at most in player i's action.
template <class Body>
void for_each_deviation(const Game& game, std::size_t profile, int i, const Body& body) {
  const std::size_t first = profile - game.action_in(profile, i) * game.stride(i);
  for (int a = 0; a < game.actions(i); ++a) body(first + a * game.stride(i));
}

/// A_i P_i f: at each profile a, the sum over b of f(a) - f(b; a_-i).
Vector compute_outflow(const Game& game, int i, std::span<const double> f) {
  Vector result(f.size());
  for (std::size_t k = 0; k < f.size(); ++k)
    for_each_deviation(game, k, i, [&](std::size_t other) { result[k] += f[k] - f[other]; });
  return result;
}

}  // namespace

int count_pure_equilibria(const Game& game) {
  int count = 0;
  for (std::size_t k = 0; k < game.profiles(); ++k) {
    bool is_equilibrium = true;
    for (int i = 0; i < game.players(); ++i) {
      const auto u = game.payoffs(i);
      for_each_deviation(game, k, i, [&](std::size_t other) {
        is_equilibrium = is_equilibrium && u[other] <= u[k];
      });
    }
    count += is_equilibrium ? 1 : 0;
  }
  return count;
}

// The potential is the least-squares fit of a gradient flow to the gains on the response graph. It
// is solved by conjugate gradients.
double compute_potentialness(const Game& game) {
  std::vector<Vector> flows;
  double max_flow = 0;
  for (int i = 0; i < game.players(); ++i) {
    for (const double flow : flows.emplace_back(compute_outflow(game, i, game.payoffs(i))))
      max_flow = std::max(max_flow, std::abs(flow));
  }
  Vector residual(game.profiles());
  for (Vector& flow : flows)
    residual = add_scaled(residual, 1, flow = scale_vector(flow, 1 / max_flow));

  Vector phi(game.profiles());
  Vector direction = residual;
  for (double squares = compute_dot(residual, residual);
       squares > 1e-28 * static_cast<double>(phi.size());) {
    Vector image(phi.size());
    for (int i = 0; i < game.players(); ++i)
      image = add_scaled(image, 1, compute_outflow(game, i, direction));
    const double step = squares / compute_dot(direction, image);
    phi = add_scaled(phi, step, direction);
    residual = add_scaled(residual, -step, image);
    const double previous_squares = std::exchange(squares, compute_dot(residual, residual));
    direction = add_scaled(residual, squares / previous_squares, direction);
  }

  double potential = 0;
  double harmonic = 0;
  for (int i = 0; i < game.players(); ++i) {
    const Vector fitted = compute_outflow(game, i, phi);
    const Vector remainder = add_scaled(flows[i], -1, fitted);
    potential += compute_dot(fitted, fitted) / game.actions(i);
    harmonic += compute_dot(remainder, remainder) / game.actions(i);
  }
  return std::sqrt(potential) / (std::sqrt(potential) + std::sqrt(harmonic));
}

}  // namespace ludyn::reference
