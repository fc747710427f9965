#include <fmt/format.h>
#include <numeric>

#include "analysis/test_games.hpp"
#include "support/definitions.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

/// sum_i m_i E_p[u_i w_i].
double compute_inner_product(const Game& u, const Game& w, const Profile& measure) {
  const Profile center = normalize_measure(measure);
  double sum = 0;
  for (int i = 0; i < u.players(); ++i) {
    const double mass = std::accumulate(measure[i].begin(), measure[i].end(), 0.0);
    for (std::size_t a = 0; a < u.profiles(); ++a)
      sum += mass * compute_profile_probability(u, center, a) * u.payoffs(i)[a] * w.payoffs(i)[a];
  }
  return sum;
}

TEST(Decomposition, PartsSatisfyDefinitionsAndSumToGame) {
  for_each_seed([](GameSampler& sampler) {
    const Game game = sampler.sample_game("random", sampler.sample_shape());
    const auto [measure, potential, harmonic, nonstrategic, phi] =
        decompose(game, sampler.sample_measure(game.shape()));
    EXPECT_LT(compute_max_harmonic_residual(harmonic, measure), 1e-12);
    for (std::size_t a = 0; a < game.profiles(); ++a) {
      for (int i = 0; i < game.players(); ++i) {
        EXPECT_NEAR(potential.payoffs(i)[a] + harmonic.payoffs(i)[a] + nonstrategic.payoffs(i)[a],
                    game.payoffs(i)[a], 1e-13);
        EXPECT_NEAR(compute_deviation_gain(potential, a, i, 0),
                    phi[apply_deviation(game, a, i, 0)] - phi[a], 1e-13);
        EXPECT_EQ(compute_deviation_gain(nonstrategic, a, i, 0), 0);
      }
    }
    EXPECT_NEAR(compute_inner_product(potential, harmonic, measure), 0, 1e-12);
    EXPECT_NEAR(compute_inner_product(potential, nonstrategic, measure), 0, 1e-12);
    EXPECT_NEAR(compute_inner_product(harmonic, nonstrategic, measure), 0, 1e-12);
  });
}

TEST(Decomposition, IsAccurateForLargeMassRatio) {
  // As m_1 / m_2 grows, phi tends to u_1 - (its column means) + (the column means of u_2).
  const Game game({2, 2}, {0.1, 0.7, 0.3, -0.9, 0.2, 0.6, -0.4, 0.8});
  const Decomposition parts = decompose(game, {{3e13, 3e13}, {1, 1}});
  EXPECT_THAT(parts.potential_function, is_near({-0.5, 1.2, -0.3, -0.4}, 1e-12));
  const Game larger = make_named("random:3x4");
  const Profile small_mass = {{1.1e-14, 2.3e-14, 0.7e-14}, {0.3, 0.7, 1.1, 1.3}};
  const Profile larger_mass = {{1.1e-11, 2.3e-11, 0.7e-11}, small_mass[1]};
  EXPECT_THAT(decompose(larger, small_mass).potential_function,
              is_near(decompose(larger, larger_mass).potential_function, 1e-9));
}

TEST(Decomposition, ZeroesPartWithinRoundingError) {
  EXPECT_EQ(compute_max_abs_payoff(decompose(make_named("potential:3x4x5")).harmonic), 0);
  EXPECT_EQ(compute_max_abs_payoff(decompose(make_named("harmonic:3x4x5")).potential), 0);
  EXPECT_EQ(compute_max_abs_payoff(decompose(make_named("random:7")).harmonic), 0);
}

TEST(Decomposition, RejectsInvalidInput) {
  const auto bind_measure = [](const Profile& measure) {
    return [measure] { decompose(make_named("siege"), measure); };
  };
  EXPECT_THAT(bind_measure({{1, 0}, {1, 1}}), throws_input_error("positive"));
  EXPECT_THAT(bind_measure({{1, 1}, {1, 1, 1}}), throws_input_error("2x3"));
  EXPECT_THAT(bind_measure({{1e20, 1}, {1, 1}}), throws_input_error("ratio"));
  EXPECT_THAT([] { decompose(Game({2}, {-1e308, 1e308})); }, throws_input_error("units"));
}

TEST(Potentialness, MatchesFamilyParameter) {
  for_each_seed([](GameSampler& sampler) {
    const Shape shape = sampler.sample_strategic_shape();
    for (const double expected : {0.0, 0.3, 1.0}) {
      const Game game = sampler.sample_game(fmt::format("potentialness:{}", expected), shape);
      EXPECT_NEAR(*compute_potentialness(game), expected, 1e-13);
      EXPECT_EQ(compute_max_abs_payoff(game), 1);
    }
  });
}

TEST(Potentialness, IsInvariantToCommonScaleAndOffset) {
  const double shapley = (std::sqrt(3) - 1) / 2;
  for (const double unit : {1e-200, 1.0, 1e200}) {
    EXPECT_NEAR(*compute_potentialness(scale_payoffs(make_named("shapley"), {unit, unit})), shapley,
                1e-15);
  }
  EXPECT_NEAR(*compute_potentialness(offset_payoffs(make_named("shapley"), 1e15)), shapley, 1e-15);
}

TEST(Potentialness, IsUndefinedWhenAllGainsAreZero) {
  EXPECT_FALSE(
      compute_potentialness(Game({3, 2}, {0.1, 0.7, 0.1, 0.7, 0.1, 0.7, 1, 1, 2, 2, 3, 3})));
  EXPECT_FALSE(compute_potentialness(Game({1}, {5})));
}

TEST(IsPotential, IsInvariantToCommonScaleAndOffset) {
  for_each_seed([](GameSampler& sampler) {
    const Shape shape = sampler.sample_strategic_shape();
    for (const auto& [family, expected] :
         {std::pair("potential", true), std::pair("potentialness:0.99999", false)}) {
      const Game game = sampler.sample_game(family, shape);
      EXPECT_EQ(is_potential(game), expected);
      EXPECT_EQ(is_potential(scale_payoffs(game, std::vector(4, 1e-200))), expected);
      EXPECT_EQ(is_potential(offset_payoffs(game, 1e6)), expected);
    }
  });
}

TEST(IsPotential, AccountsForPlayerWithSmallGains) {
  // Player 1's large payoffs depend only on their own action. Player 2 prefers to match it.
  EXPECT_FALSE(is_potential(Game({2, 2}, {1e11, 1e11, 0, 0, 1, 0, 0, 1})));
  EXPECT_TRUE(is_potential(Game({2, 2}, {1e11, 1e11, 0, 0, 1, 0, 1, 0})));
  EXPECT_FALSE(is_potential(offset_payoffs(make_named("matching-pennies"), 1e15)));
}

}  // namespace
}  // namespace ludyn::test
