// Alternating updates, discounted scores, schedules and adaptive steps.

#include <algorithm>
#include <boost/math/quadrature/gauss_kronrod.hpp>

#include "ludyn/analysis.hpp"
#include "ludyn/simulate.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Variants);

Learning make_adaptive(std::int64_t step_count, double lambda = 1) {
  return {
      .dynamics = Dynamics::ftrl_plus, .steps = step_count, .lambda = {lambda}, .adaptive = true};
}

TEST_P(Variants, AlternatingPlayersRespondToTheLatestUpdate) {
  double first_score = std::log(4.0);
  double second_score = 0;
  for (int t = 0; t < 300; ++t) {
    first_score += 0.2 * 2 * std::tanh(second_score / 2);
    second_score -= 0.2 * 2 * std::tanh(first_score / 2);
  }
  Learning learning = make_ftrl(300, 0.2);
  learning.alternating = true;
  const auto result = simulate(load_game("matching-pennies"),
                               {.learning = learning, .start = kOffCenter, .batch = make_batch()});
  EXPECT_NEAR(get_values(result, "final")[0], logistic(first_score), select_tolerance(1e-12, 2e-5));
  EXPECT_NEAR(get_values(result, "final")[2], logistic(second_score),
              select_tolerance(1e-12, 2e-5));
}

// Bailey, Gidel and Piliouras (2020): with the Euclidean regularizer and inside the simplex, regret
// over the profiles between moves telescopes to (|p - x_1|^2 - |p - x_T|^2) / (2 eta).
TEST_P(Variants, AlternatingRegretTelescopes) {
  Learning learning = make_ftrl(2000, 0.1, 2);
  learning.alternating = true;
  const auto result = simulate(
      load_game("matching-pennies"),
      {.learning = learning, .start = Profile{{0.7, 0.3}, {0.5, 0.5}}, .batch = make_batch()});
  const double final_probability = get_values(result, "final")[0];
  EXPECT_NEAR(get_values(result, "action_regret")[0],
              (0.3 * 0.3 - (1 - final_probability) * (1 - final_probability)) / 0.1,
              select_tolerance(1e-10, 2e-3));
}

TEST_P(Variants, DiscountedScoreConvergesToPayoffOverAlpha) {
  const Game game({2}, {1, 0});
  const SimulateOptions flow_options{
      .learning = add_discount(make_flow(7), 0.4), .start = barycenter({2}), .batch = make_batch()};
  const auto x = [](double t) { return logistic(-std::expm1(-0.4 * t) / 0.4); };
  const double integral = boost::math::quadrature::gauss_kronrod<double, 31>::integrate(x, 0, 7);
  const auto result = simulate(game, flow_options);
  EXPECT_NEAR(get_values(result, "final")[0], x(7), select_tolerance(1e-9, 1e-6));
  EXPECT_NEAR(get_values(result, "average")[0], integral / 7, select_tolerance(1e-8, 1e-6));
  EXPECT_NEAR(get_values(result, "regret")[0], 7 - integral, select_tolerance(1e-7, 1e-5));

  const auto discrete = simulate(game, {.learning = add_discount(make_ftrl(1000, 0.001), 0.4),
                                        .start = barycenter({2}),
                                        .batch = make_batch()});
  EXPECT_NEAR(get_values(discrete, "final")[0], logistic((1 - std::pow(1 - 0.0004, 1000)) / 0.4),
              select_tolerance(1e-13, 1e-6));
}

TEST_P(Variants, DiscountedPlayConvergesToALogitEquilibrium) {
  const Game game = load_game("zero-sum:3x3", 4);
  for (const Learning& learning :
       {make_flow(80), make_ftrl(800, 0.1), make_ftrl_plus(800, 0.1, 0.5)}) {
    const auto result =
        simulate(game, {.learning = add_discount(learning, 0.5), .batch = make_batch(1)});
    const Profile x = split_by_player(get_values(result, "final"), game.shape());
    const Profile v = compute_payoff_vectors(game, x);
    for (int i = 0; i < 2; ++i) {
      for (int a = 1; a < 3; ++a)
        EXPECT_NEAR(std::log(x[i][a] / x[i][0]), (v[i][a] - v[i][0]) / 0.5,
                    select_tolerance(1e-7, 1e-5));
    }
  }
}

TEST_P(Variants, FacesAreInvariantUnderADiscount) {
  for (const Learning& learning : {make_flow(30), make_ftrl(300, 0.1)}) {
    const auto result = simulate(Game({3}, {0, 1, 5}), {.learning = add_discount(learning, 1),
                                                        .start = Profile{{0.5, 0.5, 0}},
                                                        .batch = make_batch()});
    EXPECT_THAT(get_values(result, "final"),
                is_near({logistic(-1), logistic(1), 0}, select_tolerance(1e-9, 1e-6)));
    EXPECT_NEAR(get_values(result, "regret")[0] / learning.horizon(),
                5 - get_values(result, "average")[1], select_tolerance(1e-8, 1e-5));
  }
}

TEST_P(Variants, ExtrapolationAndUpdateHaveSeparateSchedules) {
  double first_score = std::log(4.0);
  double second_score = 0;
  for (int t = 1; t <= 400; ++t) {
    const double extrapolation_step = 0.5 / std::pow(t, 0.25);
    const double first_extrapolated =
        first_score + extrapolation_step * 2 * std::tanh(second_score / 2);
    const double second_extrapolated =
        second_score - extrapolation_step * 2 * std::tanh(first_score / 2);
    first_score += 0.3 / std::sqrt(t) * 2 * std::tanh(second_extrapolated / 2);
    second_score -= 0.3 / std::sqrt(t) * 2 * std::tanh(first_extrapolated / 2);
  }
  Learning learning = make_ftrl_plus(400, 0.3, 1);
  learning.decay = 0.5;
  learning.lead_eta = {0.5};
  learning.lead_decay = 0.25;
  const auto result = simulate(load_game("matching-pennies"),
                               {.learning = learning, .start = kOffCenter, .batch = make_batch()});
  EXPECT_NEAR(get_values(result, "final")[0], logistic(first_score), select_tolerance(1e-12, 1e-5));
}

// The prediction error is zero, so the step size stays at 1 / (payoff range).
TEST_P(Variants, AdaptiveStepChangesAScoreByAtMostEta) {
  const auto result =
      simulate(Game({2}, {250, 0}),
               {.learning = make_adaptive(3), .start = barycenter({2}), .batch = make_batch()});
  EXPECT_NEAR(get_values(result, "final")[0], logistic(3), select_tolerance(1e-14, 1e-6));
  EXPECT_NEAR(get_values(result, "step_size")[0], 1.0 / 250, select_tolerance(1e-16, 1e-9));
}

TEST_P(Variants, AdaptiveStepsAreInvariantToPayoffScaleAndOffset) {
  const Game game = load_game("harmonic:3x3");
  const auto simulate_final = [&](const Game& scaled_game) {
    return get_values(
        simulate(scaled_game, {.learning = make_adaptive(30), .batch = make_batch(4)}), "final");
  };
  for (const double factor : {1e-7, 3e5})
    EXPECT_THAT(simulate_final(rescale_payoffs(game, factor, 100 * factor)),
                is_near(simulate_final(game), select_tolerance(1e-10, 1e-4)));
}

TEST_P(Variants, AdaptiveStepsConvergeWhereTheDefaultStepDiverges) {
  const Game game = rescale_payoffs(load_game("siege"), 100);
  const auto simulate_gap = [&](const Learning& learning) {
    return simulate(game, {.learning = learning, .batch = make_batch(select_batch_size(200, 4))})
        .nash_gap;
  };
  EXPECT_GT(simulate_gap(make_ftrl_plus(3000, 0.1, 1)).min, 1);
  for (const double lambda : {0, 1})
    EXPECT_LT(simulate_gap(make_adaptive(3000, lambda)).quantiles[2], 0.01);
}

TEST_P(Variants, AdaptiveStepsDoNotAmplifyRoundingAtAnEquilibrium) {
  const Game game = load_game("harmonic:3x3");
  const auto result = simulate(
      game,
      {.learning = make_adaptive(100), .start = barycenter(game.shape()), .batch = make_batch()});
  EXPECT_THAT(get_values(result, "average"),
              is_near(flatten(barycenter(game.shape())), select_tolerance(1e-14, 1e-6)));
}

}  // namespace
}  // namespace ludyn::test
