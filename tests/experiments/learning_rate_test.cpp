// The flow with a learning rate per player.

#include "experiments/registry.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(LearningRates);

Learning set_rates(Learning learning, std::vector<double> eta) {
  learning.eta = std::move(eta);
  return learning;
}

/// The game in which player i's payoffs are multiplied by factors[i].
Game scale_players(const Game& game, const std::vector<double>& factors) {
  std::vector<double> payoffs = game.payoffs();
  for (std::size_t k = 0; k < payoffs.size(); ++k) payoffs[k] *= factors[k / game.profiles()];
  return {game.shape(), payoffs};
}

// Rates eta give the flow of the game eta_i u_i with discounts eta_i alpha_i. The cases use the
// Runge-Kutta, Taylor, splitting, adaptive and embedded integrators in f64.
TEST_P(LearningRates, RateScalesThePlayersPayoffsAndDiscount) {
  struct Case {
    const char* game;
    double q, discount;
  };
  for (const auto& [name, q, discount] : {Case{"harmonic:2x3", 1, 0},
                                          {"random:3x3", 2, 0},
                                          {"random:2x3x2", 0.5, 0.2},
                                          {"random:3x2", 2, 0.2},
                                          {"harmonic:6x6x6", 1, 0}}) {
    SCOPED_TRACE(name);
    const Game game = load_game(name, 3);
    std::vector<double> eta{3, 0.02, 0.7};
    eta.resize(game.players());
    const Learning learning = add_discount(make_flow(3, q), discount);
    Learning equivalent = learning;
    equivalent.discount.clear();
    for (const double rate : eta) equivalent.discount.push_back(rate * discount);

    const auto result =
        simulate(game, {.learning = set_rates(learning, eta), .batch = make_batch(2)});
    const auto expected =
        simulate(scale_players(game, eta), {.learning = equivalent, .batch = make_batch(2)});
    const double tolerance = select_tolerance(1e-6, 1e-4);
    for (const char* array : {"final", "average"})
      EXPECT_THAT(get_values(result, array), is_near(get_values(expected, array), tolerance));
    std::vector<double> regret = get_values(expected, "regret");
    for (std::size_t k = 0; k < regret.size(); ++k) regret[k] /= eta[k % eta.size()];
    EXPECT_THAT(get_values(result, "regret"), is_near(regret, tolerance));
  }
}

// With a payoff difference of 1 from the barycenter, x = logistic(eta t), and the regret is the
// integral of 1 - x.
TEST_P(LearningRates, RegretIsInPayoffUnits) {
  for (const double eta : {1e-3, 50.0}) {
    const auto result = simulate(Game({2}, {1, 0}), {.learning = set_rates(make_flow(2), {eta}),
                                                     .start = barycenter({2}),
                                                     .batch = make_batch(1)});
    const double tolerance = select_tolerance(1e-8, 1e-5);
    EXPECT_NEAR(get_values(result, "final")[0], logistic(2 * eta), tolerance);
    EXPECT_NEAR(get_values(result, "regret")[0], std::log(2 * logistic(2 * eta)) / eta, tolerance);
  }
}

TEST_P(LearningRates, WeightedEnergyIsConstant) {
  const Game game = load_game("matching-pennies");
  const auto result = simulate(game, {.learning = set_rates(make_flow(20), {4, 0.5}),
                                      .start = Profile{{0.8, 0.2}, {0.9, 0.1}},
                                      .batch = make_batch(1),
                                      .measure = Profile{{1, 1}, {1, 1}}});
  // Each mass is 2, and the coupling is the Kullback-Leibler divergence from the barycenter.
  const double energy = -std::log(4 * 0.8 * 0.2) / 4 - std::log(4 * 0.9 * 0.1) / 0.5;
  EXPECT_NEAR(get_values(result, "energy")[0], energy, select_tolerance(1e-6, 1e-4));
}

TEST_P(LearningRates, EqualRatesRescaleEventTimesAndExponents) {
  const double tolerance = select_tolerance(1e-5, 1e-3);
  const auto run = [&](double eta) {
    const auto make_learning = [&](double time) { return set_rates(make_flow(time / eta), {eta}); };
    const auto returns = recurrence(load_game("matching-pennies"), {.learning = make_learning(9),
                                                                    .start = kOffCenter,
                                                                    .batch = make_batch(1),
                                                                    .radii = {0.1}});
    const auto convergence = converge(
        load_game("potential:2x2"),
        {.learning = make_learning(200), .start = kOffCenter, .batch = make_batch(1), .gap = 0.01});
    const auto exponents =
        lyapunov(load_game("random:3x3"), {.learning = make_learning(5), .batch = make_batch(1)});
    return std::vector{eta * get_values(returns, "first_return")[0],
                       eta * get_values(convergence, "hitting_time")[0],
                       get_values(exponents, "exponents")[0] / eta};
  };
  const std::vector<double> expected = run(1);
  for (const double eta : {0.03, 7.0}) EXPECT_THAT(run(eta), is_near(expected, tolerance));
}

TEST(LearningRateSettings, ComparisonWithADiscreteRuleKeepsTheFlowsRate) {
  const auto get_flow_rates = [](const char* axis, std::optional<std::int64_t> steps) {
    const SimulateOptions options{.learning = {.time = 1, .steps = steps, .eta = {0.1}},
                                  .batch = {.trajectories = 2}};
    const auto result = sweep(load_game("siege"), {{SweepAxis::parse(axis)}, options});
    return result.comparison->runs[1].learning.eta;
  };
  EXPECT_THAT(get_flow_rates("dynamics=mwu,replicator", 10), testing::IsEmpty());
  EXPECT_THAT(get_flow_rates("dynamics=smith,replicator", {}), testing::ElementsAre(0.1, 0.1));
}

TEST(LearningRateSettings, RateThatRoundsTheRegretAwayIsRejected) {
  EXPECT_THROW(simulate(load_game("siege"), {.learning = set_rates(make_flow(1), {1, 1e-20})}),
               InputError);
}

}  // namespace
}  // namespace ludyn::test
