// Generates a game and learning settings from a seed.
#pragma once

#include <array>
#include <random>

#include "support/targets.hpp"

namespace ludyn::test {

struct TestCase {
  Game game;
  Learning learning;
  double payoff_scale = 1;  ///< the scale of the payoff differences
};

inline TestCase generate_case(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto choose = [&](const auto& first, const auto&... others) {
    return std::array{first, others...}[random() % (1 + sizeof...(others))];
  };
  Shape shape(choose(1, 2, 2, 3, 4, 5));
  for (int& action_count : shape)
    action_count = shape.size() > 2 ? choose(1, 2, 2, 3) : choose(1, 2, 3, 7, 13, 22);
  std::vector<double> payoffs = load_game("random:" + format_shape(shape), seed).payoffs();
  const double payoff_scale = choose(1.0, 1e-7, 1e5);
  for (double& u : payoffs) u = (u + 40) * payoff_scale;

  Learning learning =
      choose(make_flow(2 / payoff_scale), make_ftrl(20, 0), make_ftrl_plus(20, 0, 0));
  const bool is_entropy = choose(true, false);
  learning.regularizer.resize(shape.size());
  for (Regularizer& h : learning.regularizer)
    h.q = is_entropy ? 1 : choose(0.0, 0.05, 0.5, 0.7, 0.8, 1.0, 1.1, 1.37, 1.5, 1.6, 2.0);
  if (learning.steps) learning.eta.resize(shape.size());
  for (double& eta : learning.eta) eta = choose(0.02, 0.1) / payoff_scale;
  if (!learning.lambda.empty()) learning.lambda.resize(shape.size());
  for (double& lambda : learning.lambda) lambda = choose(0.0, 0.4, 1.0);
  return {Game(shape, payoffs), learning, payoff_scale};
}

/// Extends generate_case with a discount, schedules and alternation, and, unless `is_smooth`, with
/// adaptive steps or stochastic feedback.
inline TestCase generate_variant_case(std::uint64_t seed, bool is_smooth = false) {
  TestCase test_case = generate_case(seed);
  std::mt19937_64 random(~seed);
  const auto draw_bool = [&] { return random() % 2 == 0; };
  Learning& learning = test_case.learning;
  const bool extrapolates = learning.dynamics == Dynamics::ftrl_plus;
  if (extrapolates && !is_smooth && draw_bool()) {
    learning.adaptive = true;
    learning.eta = {0.2};
  } else {
    if (learning.time || draw_bool()) learning.discount = {0.3 * test_case.payoff_scale};
    if (learning.time) return test_case;
    if (draw_bool()) learning.decay = 0.5;
    if (extrapolates && draw_bool()) learning.lead_eta = {0.15 / test_case.payoff_scale};
  }
  if (!is_smooth && draw_bool()) learning.noise = {0.4 * test_case.payoff_scale};
  if (!is_smooth && draw_bool())
    learning.feedback = draw_bool() ? Feedback::sampled : Feedback::bandit;
  if (learning.draws_actions() && draw_bool()) learning.exploration = 0.3;
  learning.alternating = !extrapolates && !learning.draws_actions() && draw_bool();
  return test_case;
}

}  // namespace ludyn::test
