#include "ludyn/lyapunov.hpp"

#include <algorithm>
#include <numeric>

#include "ludyn/simulate.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Lyapunov);

const Profile kCenter = barycenter({2, 2});

// At the center, a step rotates the scores and scales them by |1 + i eta| or |1 + i eta - eta^2|.
TEST_P(Lyapunov, AtTheCenterOfMatchingPennies) {
  const auto compute_exponents = [&](const Learning& learning) {
    return get_values(lyapunov(load_game("matching-pennies"),
                               {.learning = learning, .start = kCenter, .batch = make_batch()}),
                      "exponents");
  };
  const double outward = std::log(1 + 0.09) / 2;
  const double inward = std::log(1 - 0.09 + 0.0081) / 2;
  EXPECT_THAT(compute_exponents(make_ftrl(500, 0.3)),
              is_near({outward, outward}, select_tolerance(1e-14, 1e-6)));
  EXPECT_THAT(compute_exponents(make_ftrl_plus(500, 0.3, 1)),
              is_near({inward, inward}, select_tolerance(1e-14, 1e-6)));
  EXPECT_THAT(compute_exponents(make_flow(50)), is_near({0, 0}, 1e-6));
}

// The multipliers solve z^2 - (1 + 2 i eta) z + i eta = 0.
TEST_P(Lyapunov, OptimisticFtrlHasMemoryExponents) {
  const auto result =
      lyapunov(load_game("matching-pennies"), {.learning = make_ftrl_plus(200, 0.3, 0),
                                               .start = kCenter,
                                               .batch = make_batch(),
                                               .transient = 100});
  const auto compute_exponent = [](double root) { return std::log(std::hypot(1 + root, 0.6) / 2); };
  EXPECT_THAT(
      get_values(result, "exponents"),
      is_near({compute_exponent(0.8), compute_exponent(0.8)}, select_tolerance(1e-12, 1e-5)));
  EXPECT_THAT(
      get_values(result, "memory_exponents"),
      is_near({compute_exponent(-0.8), compute_exponent(-0.8)}, select_tolerance(1e-12, 1e-5)));
}

// A memory term of weight 1e-4 must not bias the score exponents, even in a short run.
TEST_P(Lyapunov, ExponentsAreContinuousAtLambdaOne) {
  const double inward = std::log(1 - 1e-4 + 1e-8) / 2;
  const auto result = lyapunov(
      load_game("matching-pennies"),
      {.learning = make_ftrl_plus(20, 0.01, 0.9999), .start = kCenter, .batch = make_batch()});
  EXPECT_THAT(get_values(result, "exponents"),
              is_near({inward, inward}, select_tolerance(1e-10, 1e-6)));
}

// The payoff differences are constant, so the tangent map annihilates the memory directions.
TEST_P(Lyapunov, CollapsedDirectionHasExponentMinusInfinity) {
  const auto result =
      lyapunov(Game({3}, {0, 1, 2}),
               {.learning = make_ftrl_plus(50, 0.1, 0), .batch = make_batch(2), .transient = 5});
  EXPECT_THAT(get_values(result, "exponents"), is_near({0, 0, 0, 0}, 1e-6));
  EXPECT_THAT(get_values(result, "memory_exponents"), testing::Each(-INFINITY));
}

// Scores obey z' = tanh(w / 2), w' = tanh(z / 2), whose linear part has rates 1/2 and -1/2.
TEST_P(Lyapunov, AtASaddle) {
  const Game game({2, 2}, {1, 0, 0, 1, 1, 0, 0, 1});
  LyapunovOptions options{
      .learning = make_flow(100), .start = kCenter, .batch = make_batch(), .transient = 30};
  const auto result = lyapunov(game, options);
  EXPECT_THAT(get_values(result, "exponents"), is_near({0.5, -0.5}, 1e-6));
  EXPECT_LT(result.change.max, 1e-6);
  options.exponents = 1;
  EXPECT_THAT(get_values(lyapunov(game, options), "exponents"), is_near({0.5}, 1e-6));
}

TEST_P(Lyapunov, ExponentsAreMeasuredInScoreSpace) {
  const auto result =
      lyapunov(load_game("prisoners-dilemma.nfg"),
               {.learning = make_flow(200), .batch = make_batch(2), .transient = 50});
  EXPECT_THAT(get_values(result, "exponents"), is_near({0, 0, 0, 0}, 1e-6));
  EXPECT_EQ(result.chaotic.estimate, 0);
}

TEST_P(Lyapunov, FlowExponentsSumToMinusDiscountTimesDimension) {
  for (const double q : {0.5, 2.0}) {
    Learning learning = make_flow(6, q);
    learning.discount = {0.1, 0.3};
    const auto result =
        lyapunov(load_game("random:3x2"), {.learning = learning, .batch = make_batch(2)});
    EXPECT_THAT(get_values(result, "sum"), is_near({-0.5, -0.5}, select_tolerance(1e-12, 1e-5)));
  }
}

// The step count times the sum is log |det| of the map on scores. Central differences give the
// expected value.
TEST_P(Lyapunov, TangentMapMatchesFiniteDifferences) {
  const Game game = load_game("random:2x2", 3);
  for (const double q : {0.0, 0.7, 1.0, 1.5, 2.0}) {
    const Learning learning = make_ftrl_plus(6, 0.3, 1, q);
    const auto compute_score = [&](double x) {
      return q == 1 ? std::log(x / (1 - x))
                    : (std::pow(x, q - 1) - std::pow(1 - x, q - 1)) / (q - 1);
    };
    constexpr double kShift = 1e-5;
    Array starts{{4, 4}, {}};
    for (const auto& [x, y] : {std::pair{0.4 + kShift, 0.55},
                               {0.4 - kShift, 0.55},
                               {0.4, 0.55 + kShift},
                               {0.4, 0.55 - kShift}})
      starts.values.insert(starts.values.end(), {x, 1 - x, y, 1 - y});
    const Array final_scores =
        simulate(game, {.learning = learning,
                        .start = starts,
                        .batch = {.backend = BackendChoice::reference, .keep_arrays = true}})
            .arrays.at("scores");
    const auto compute_difference = [&](int row, int k) {
      return (final_scores.row(row)[k] - final_scores.row(row)[k + 1]) -
             (final_scores.row(row + 1)[k] - final_scores.row(row + 1)[k + 1]);
    };
    const double determinant = (compute_difference(0, 0) * compute_difference(2, 2) -
                                compute_difference(0, 2) * compute_difference(2, 0)) /
                               ((compute_score(0.4 + kShift) - compute_score(0.4 - kShift)) *
                                (compute_score(0.55 + kShift) - compute_score(0.55 - kShift)));
    const auto result = lyapunov(
        game,
        {.learning = learning, .start = Profile{{0.4, 0.6}, {0.55, 0.45}}, .batch = make_batch()});
    EXPECT_NEAR(6 * get_values(result, "sum")[0], std::log(determinant),
                select_tolerance(1e-8, 1e-5))
        << q;
  }
}

}  // namespace
}  // namespace ludyn::test
