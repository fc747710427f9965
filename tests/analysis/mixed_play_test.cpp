#include "analysis/test_games.hpp"
#include "support/definitions.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

/// (1 / rho) sum_k d(rho f_k) / dx_k by central differences, in the coordinates that leave out
/// each first action, where the Shahshahani density is rho = prod x^(-1/2).
double estimate_divergence(const Game& game, const Profile& x) {
  constexpr double kStep = 1e-7;
  const auto compute_density = [](const Profile& point) {
    double product = 1;
    for (const double probability : flatten(point)) product /= std::sqrt(probability);
    return product;
  };
  double sum = 0;
  for (int i = 0; i < game.players(); ++i) {
    for (int a = 1; a < game.actions(i); ++a) {
      for (const double step : {kStep, -kStep}) {
        Profile perturbed = x;
        perturbed[i][a] += step;
        perturbed[i][0] -= step;
        sum += compute_density(perturbed) * compute_replicator_field(game, perturbed)[i][a] /
               (2 * step);
      }
    }
  }
  return sum / compute_density(x);
}

TEST(PayoffVectors, EqualExpectationsOverOpponents) {
  for_each_seed([](GameSampler& sampler) {
    const Game game = sampler.sample_game("random", sampler.sample_shape());
    const Profile x = sampler.sample_point(game.shape());
    const Profile v = compute_payoff_vectors(game, x);
    for (int i = 0; i < game.players(); ++i) {
      for (int b = 0; b < game.actions(i); ++b) {
        double expected = 0;
        for (std::size_t a = 0; a < game.profiles(); ++a) {
          expected += compute_profile_probability(game, x, a) *
                      game.payoffs(i)[apply_deviation(game, a, i, b)];
        }
        EXPECT_NEAR(v[i][b], expected, 1e-14);
      }
    }
  });
}

TEST(ReplicatorField, IsInvariantToPayoffOffset) {
  // x' = 2 x (1 - x) (2 y - 1) and y' = -2 y (1 - y) (2 x - 1).
  EXPECT_THAT(flatten(compute_replicator_field(offset_payoffs(make_named("matching-pennies"), 1e15),
                                               {{0.8, 0.2}, {0.3, 0.7}})),
              is_near({-0.128, 0.128, -0.252, 0.252}, 1e-15));
}

TEST(Divergence, AgreesWithFiniteDifferences) {
  for_each_seed([](GameSampler& sampler) {
    const Game game = sampler.sample_game("random", sampler.sample_shape());
    const Profile x = sampler.sample_point(game.shape());
    EXPECT_NEAR(compute_shahshahani_divergence(game, x), estimate_divergence(game, x), 1e-6);
  });
}

TEST(Divergence, VanishesOnlyForUniformMeasure) {
  for_each_seed([](GameSampler& sampler) {
    const Shape shape = sampler.sample_strategic_shape();
    const Profile x = sampler.sample_point(shape);
    EXPECT_NEAR(compute_shahshahani_divergence(sampler.sample_game("harmonic", shape), x), 0,
                1e-14);
    EXPECT_GT(std::abs(compute_shahshahani_divergence(
                  sampler.sample_game("weighted-harmonic", shape), x)),
              1e-6);
  });
}

TEST(FieldSplit, SeparatesPotentialAndHarmonicFields) {
  // Matching pennies plus the coordination game, whose field is x' = x (1 - x) (2 y - 1).
  const FieldSplit split =
      split_field(Game({2, 2}, {2, -1, -1, 2, 0, 1, 1, 0}), {{0.8, 0.2}, {0.3, 0.7}});
  EXPECT_THAT(flatten(split.irrotational), is_near({-0.064, 0.064, 0.126, -0.126}, 1e-15));
  EXPECT_THAT(flatten(split.incompressible), is_near({-0.128, 0.128, -0.252, 0.252}, 1e-15));
}

TEST(CoarseCorrelatedGap, IsNegativeOnDominatedTwins) {
  std::vector<double> joint(16);
  joint[1 * 4 + 1] = joint[3 * 4 + 3] = 0.5;
  EXPECT_NEAR(compute_coarse_correlated_gap(make_named("twins"), joint), -1.0 / 6, 1e-15);
}

TEST(CoarseCorrelatedGap, EqualsMaxGainOfFixedAction) {
  for_each_seed([](GameSampler& sampler) {
    const Game game =
        scale_payoffs(sampler.sample_game("random", sampler.sample_shape()), {1, 3, 0.5, 2});
    const std::vector<double> joint = sampler.sample_point({static_cast<int>(game.profiles())})[0];
    double expected = -HUGE_VAL;
    for (int i = 0; i < game.players(); ++i) {
      for (int b = 0; b < game.actions(i); ++b) {
        double mean_gain = 0;
        for (std::size_t a = 0; a < joint.size(); ++a)
          mean_gain += joint[a] * compute_deviation_gain(game, a, i, b);
        expected = std::max(expected, mean_gain);
      }
    }
    EXPECT_NEAR(compute_coarse_correlated_gap(game, joint), expected, 1e-14);
  });
}

TEST(CoarseCorrelatedGap, RejectsInvalidDistribution) {
  const auto bind_joint = [](const std::vector<double>& joint) {
    return [joint] { compute_coarse_correlated_gap(make_named("siege"), joint); };
  };
  EXPECT_THAT(bind_joint({0.5, 0.5}), throws_input_error("4 profiles"));
  EXPECT_THAT(bind_joint({0.5, 0.5, 0.5, 0}), throws_input_error("1.5"));
  EXPECT_THAT(bind_joint({1.5, -0.5, 0, 0}), throws_input_error("-0.5"));
  EXPECT_THAT(bind_joint({1, NAN, 0, 0}), throws_input_error("nan"));
}

}  // namespace
}  // namespace ludyn::test
