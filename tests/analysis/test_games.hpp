// Games, measures and points for the property tests.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "ludyn/analysis.hpp"
#include "ludyn/catalogue.hpp"

namespace ludyn::test {

inline Game make_named(const std::string& name, int seed = 0) { return *named_game(name, seed); }

/// The game with each payoff u of player i replaced by transform(i, u).
template <class Transform>
Game map_payoffs(const Game& game, Transform transform) {
  std::vector<double> payoffs;
  for (int i = 0; i < game.players(); ++i) {
    for (const double payoff : game.payoffs(i)) payoffs.push_back(transform(i, payoff));
  }
  return {game.shape(), std::move(payoffs)};
}

inline Game scale_payoffs(const Game& game, const std::vector<double>& factors) {
  return map_payoffs(game, [&](int i, double u) { return factors[i] * u; });
}

inline Game offset_payoffs(const Game& game, double offset) {
  return map_payoffs(game, [&](int, double u) { return u + offset; });
}

class GameSampler {
 public:
  explicit GameSampler(int seed) : seed_(seed), engine_(seed) {}

  /// One to four players with one to four actions each.
  Shape sample_shape() {
    Shape shape(1 + engine_() % 4);
    for (int& action_count : shape) action_count = 1 + static_cast<int>(engine_() % 4);
    return shape;
  }

  /// A shape in which at least two players have more than one action.
  Shape sample_strategic_shape() {
    for (;;) {
      const Shape candidate = sample_shape();
      if (std::ranges::count_if(candidate, [](int action_count) { return action_count > 1; }) > 1)
        return candidate;
    }
  }

  Game sample_game(const std::string& family, const Shape& shape) const {
    return make_named(family + ":" + format_shape(shape), seed_);
  }

  /// Weights from 0.05 to 20.
  Profile sample_measure(const Shape& shape) {
    Profile measure = make_uniform_measure(shape);
    for (auto& weights : measure) {
      for (double& weight : weights) weight = std::exp(-3 + 6e-6 * (engine_() % 1'000'000));
    }
    return measure;
  }

  Profile sample_point(const Shape& shape) { return normalize_measure(sample_measure(shape)); }

 private:
  int seed_;
  std::mt19937 engine_;
};

/// Calls `check(sampler)` for 60 seeds.
template <class Check>
void for_each_seed(Check check) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    GameSampler sampler(seed);
    check(sampler);
  }
}

/// The probability of `profile` under the independent strategies x.
inline double compute_profile_probability(const Game& game, const Profile& x, std::size_t profile) {
  double product = 1;
  for (int i = 0; i < game.players(); ++i) product *= x[i][game.action_in(profile, i)];
  return product;
}

}  // namespace ludyn::test
