// Compares the flow with analytic solutions and invariants.

#include <bit>
#include <cmath>
#include <numbers>

#include "ludyn/converge.hpp"
#include "ludyn/recurrence.hpp"
#include "ludyn/simulate.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(Flow);

const Game kSecondActionDominates({2, 2}, {0, 0, 1, 1, 0, 0, 0, 0});

TEST_P(Flow, FacesAreInvariant) {
  for (const double q : {0.0, 0.5, 1.0}) {
    const auto result = simulate(kSecondActionDominates, {.learning = make_flow(30, q),
                                                          .start = Profile{{1, 0}, {0.5, 0.5}},
                                                          .batch = make_batch()});
    EXPECT_THAT(get_values(result, "final"), is_near({1, 0, 0.5, 0.5}, 1e-15));
    EXPECT_NEAR(get_values(result, "nash_gap")[0], 1, 1e-15);
    EXPECT_THAT(get_values(result, "regret"), is_near({30, 0}, select_tolerance(1e-11, 1e-5)));
  }
}

// x_2 is logistic, so its integral is log(0.999 + 0.001 e^t).
TEST_P(Flow, StartNearAFaceFollowsTheLogisticSolution) {
  const double time = std::log(999);
  const auto result =
      simulate(kSecondActionDominates, {.learning = make_flow(time),
                                        .start = Profile{{0.999, 0.001}, {0.5, 0.5}},
                                        .batch = make_batch()});
  EXPECT_THAT(get_values(result, "final"),
              is_near({0.5, 0.5, 0.5, 0.5}, select_tolerance(1e-9, 1e-6)));
  EXPECT_NEAR(get_values(result, "average")[1], std::log(1.998) / time,
              select_tolerance(1e-8, 1e-6));
  EXPECT_NEAR(get_values(result, "regret")[0], time - std::log(1.998),
              select_tolerance(1e-9, 1e-5));
}

// x_1 = min(0.2 + t / 2, 1), which has its kink at 1.6.
TEST_P(Flow, ProjectionStopsAtTheBoundary) {
  const auto result =
      simulate(Game({2}, {1, 0}),
               {.learning = make_flow(3, 2), .start = Profile{{0.2, 0.8}}, .batch = make_batch()});
  EXPECT_THAT(get_values(result, "final"), is_near({1, 0}, 1e-15));
  EXPECT_NEAR(get_values(result, "regret")[0], 0.64, select_tolerance(1e-8, 1e-5));
  EXPECT_NEAR(get_values(result, "average")[1], 0.64 / 3, select_tolerance(1e-8, 1e-6));
}

// Player 1's second action decays at rate `loss`. Its integral, log(2) / loss, adds to player 2's
// score difference.
TEST_P(Flow, ResolvesAFastTransient) {
  for (const double loss : {30.0, 1e3, 1e6}) {
    const Game game({2, 2}, {0, 0, -loss, -loss, 0, 0.25, 1.25, 0.5});
    const auto result = simulate(
        game, {.learning = make_flow(4), .start = barycenter({2, 2}), .batch = make_batch()});
    const double score = -0.25 * 4 + std::log(2) / loss;
    EXPECT_NEAR(get_values(result, "final")[2], 1 / (1 + std::exp(-score)),
                select_tolerance(2e-8, 1e-6))
        << loss;
  }
}

// A Euclidean orbit of matching pennies through (1, 1/2 + offset) has four segments on the faces,
// at speed 1, and four circular arcs, at angular velocity 2.
double compute_projection_period(double offset) {
  return 8 * offset + std::numbers::pi - 4 * std::atan(2 * offset);
}

TEST_P(Flow, ProjectionOrbitWithSupportChangesIsPeriodic) {
  for (const double offset : {0.4, 0.1, 0.01}) {
    const Profile start{{1, 0}, {0.5 + offset, 0.5 - offset}};
    const auto result = simulate(load_game("matching-pennies"),
                                 {.learning = make_flow(2 * compute_projection_period(offset), 2),
                                  .start = start,
                                  .batch = make_batch()});
    EXPECT_THAT(get_values(result, "final"), is_near(flatten(start), select_tolerance(2e-8, 2e-5)))
        << offset;
    EXPECT_THAT(get_values(result, "average"),
                is_near({0.5, 0.5, 0.5, 0.5}, select_tolerance(1e-8, 1e-5)));
  }
}

// The start is the end of a segment, so the return occurs just before a support change.
TEST_P(Flow, ReturnTimeIsAccurateNextToASupportChange) {
  constexpr double kRadius = 0.01;
  const auto result =
      recurrence(load_game("matching-pennies"), {.learning = make_flow(5, 2),
                                                 .start = Profile{{1, 0}, {0.2, 0.8}},
                                                 .batch = make_batch(),
                                                 .radii = {kRadius}});
  EXPECT_NEAR(get_values(result, "first_return")[0],
              compute_projection_period(0.3) - kRadius / std::numbers::sqrt2,
              select_tolerance(1e-6, 1e-4));
}

// The score difference (x_1^k - x_2^k) / k equals the time, and the Nash gap is x_2.
TEST(FlowAccuracy, HittingTimeIsAccurateWhereAProbabilityVanishes) {
  for (const double k : {0.25, 0.4, 0.5, 0.9, 1.0}) {
    for (const double gap : {1e-4, 1e-10}) {
      const auto result = converge(Game({2}, {1, 0}), {.learning = make_flow(10, 1 + k),
                                                       .start = barycenter({2}),
                                                       .batch = {.keep_arrays = true},
                                                       .gap = gap});
      EXPECT_NEAR(get_values(result, "hitting_time")[0],
                  (std::pow(1 - gap, k) - std::pow(gap, k)) / k, 1e-6)
          << k << " " << gap;
    }
  }
}

TEST(FlowAccuracy, EnergyIsConservedAcrossSupportChanges) {
  for (const char* name : {"sato", "harmonic:2x2x2", "harmonic:2x3x4"}) {
    for (const auto& regularizers : std::vector<std::vector<double>>{{2}, {1.9}, {1.4}, {1, 1.5}}) {
      const Game game = load_game(name);
      Learning learning{.time = 20};
      for (int i = 0; i < game.players(); ++i)
        learning.regularizer.push_back({regularizers[i % regularizers.size()]});
      const auto result = simulate(game, {.learning = learning,
                                          .batch = {.trajectories = is_small_run() ? 4 : 128},
                                          .energy = true});
      EXPECT_LT(std::max(result.energy_drift->max, -result.energy_drift->min), 5e-8)
          << name << " " << regularizers.back();
    }
  }
}

Game make_chicken(double loss) { return {{2, 2}, {0, -1, 1, -loss, 0, 1, -1, -loss}}; }

// Each score difference changes at rate 1 - loss p, where p is the opponent's second probability.
// So log p + (loss - 1) log(1 - p) changes by the same amount for both players.
TEST_P(Flow, StiffChickenConservesItsInvariant) {
  for (const double loss : {1e2, 1e4, 1e6}) {
    const auto compute_term = [&](double log_odds) {
      return log_odds -
             loss * (std::max(log_odds, 0.0) + std::log1p(std::exp(-std::abs(log_odds))));
    };
    const double initial = compute_term(std::log(0.25)) - compute_term(0);
    const auto result = simulate(
        make_chicken(loss), {.learning = make_flow(5), .start = kOffCenter, .batch = make_batch()});
    const std::vector<double> y = get_values(result, "scores");
    EXPECT_NEAR(compute_term(y[1] - y[0]) - compute_term(y[3] - y[2]), initial,
                loss * select_tolerance(1e-7, 1e-4))
        << loss;
  }
}

// The symmetric rest point has x_2 = (1 + alpha) / (loss + 2 alpha), and is unstable off the
// diagonal.
TEST_P(Flow, StiffChickenStaysOnItsDiagonal) {
  const auto result = simulate(make_chicken(1000), {.learning = add_discount(make_flow(10, 2), 0.1),
                                                    .start = barycenter({2, 2}),
                                                    .batch = make_batch()});
  EXPECT_NEAR(get_values(result, "final")[1], 1.1 / 1000.2, select_tolerance(1e-9, 1e-6));
}

// Two players leave the saddle of a coordination game at rate 1, while a third moves steadily.
TEST(FlowAccuracy, SmallModeKeepsItsRelativeAccuracyBesideALargerMotion) {
  constexpr double kOffset = 0x1p-30;
  for (const double gain : {0.2, 0.05, 0.001}) {
    const Game game({2, 2, 2}, {1,    1, 0,    0, 0,    0, 1,    1,  //
                                1,    1, 0,    0, 0,    0, 1,    1,  //
                                gain, 0, gain, 0, gain, 0, gain, 0});
    const Profile start{{0.5 + kOffset, 0.5 - kOffset}, {0.5, 0.5}, {0.5, 0.5}};
    const auto result = simulate(
        game, {.learning = make_flow(19, 2), .start = start, .batch = {.keep_arrays = true}});
    EXPECT_NEAR(get_values(result, "final")[0], 0.5 + kOffset * std::cosh(19), 1e-6) << gain;
  }
}

// Player 1's second action rises from e^-200 at rate 1, long after all other motion has ended. Its
// probability is logistic, and player 2's score difference changes at rate 1 + x_2.
TEST(FlowAccuracy, LongStepsDoNotSkipARisingAction) {
  constexpr double kTime = 5000;
  const auto result = simulate(Game({2, 2}, {0, 0, 1, 1, 0, 1, 0, 2}),
                               {.learning = make_flow(kTime),
                                .start = Profile{{1, std::exp(-200)}, {0.5, 0.5}},
                                .batch = {.keep_arrays = true}});
  const std::vector<double> y = get_values(result, "scores");
  EXPECT_NEAR(y[1] - y[0], kTime - 200, 1e-8);
  EXPECT_NEAR(y[3] - y[2], 2 * kTime - 200, 1e-8);
  const std::vector<double> average = get_values(result, "average");
  EXPECT_NEAR(average[0] * kTime, 200, 1e-8);
  EXPECT_NEAR(average[2] * kTime, std::log(2), 1e-8);
}

// Near the equilibrium (1/2, 1/2) the flow is a rotation with angular velocity 1. The dominated
// third action makes the game stiff.
TEST(FlowAccuracy, SmallOscillationKeepsItsRelativeAccuracy) {
  constexpr double kAmplitude = 1e-7;
  const auto result =
      simulate(Game({3, 2}, {1, -1, -1, 1, -100, -100, -1, 1, 1, -1, 0, 0}),
               {.learning = make_flow(20),
                .start = Profile{{0.5 + kAmplitude, 0.5 - kAmplitude, 0}, {0.5, 0.5}},
                .batch = {.keep_arrays = true}});
  EXPECT_NEAR((get_values(result, "final")[0] - 0.5) / kAmplitude, std::cos(20), 1e-6);
}

TEST(FlowAccuracy, AdaptiveStepsAreIndependentOfTheBatch) {
  for (const auto& [game, q] : {std::pair{load_game("sato"), 1.4},
                                {load_game("harmonic:2x2x2"), 2},
                                {make_chicken(1e3), 1},
                                {make_chicken(1e3), 0.5}}) {
    const auto run = [&](std::int64_t first, std::int64_t count) {
      const Batch batch{.trajectories = count,
                        .first = first,
                        .backend = BackendChoice::cpu,
                        .keep_arrays = true};
      return simulate(game, {.learning = make_flow(30, q), .batch = batch}).arrays;
    };
    const Arrays batch = run(0, 40);
    for (const int row : {3, 37}) {
      const Arrays single = run(row, 1);
      for (const char* name : {"scores", "average", "regret"})
        EXPECT_EQ(get_row(single.at(name), 0), get_row(batch.at(name), row)) << name << " " << q;
    }
  }
}

TEST_P(Flow, PayoffScaleOnlyRescalesTime) {
  for (const double payoff_scale : {1e-100, 1e100}) {
    std::vector<double> payoffs = load_game("matching-pennies").payoffs();
    for (double& u : payoffs) u *= payoff_scale;
    const auto result = simulate(
        Game({2, 2}, payoffs),
        {.learning = make_flow(20 / payoff_scale), .start = kOffCenter, .batch = make_batch()});
    EXPECT_THAT(get_values(result, "final"),
                is_near({0.6977944357, 0.3022055643, 0.7455937522, 0.2544062478},
                        select_tolerance(1e-6, 1e-4)));
  }
}

TEST_P(Flow, SymmetricPlayStaysSymmetric) {
  for (const double q : {1.0, 2.0}) {
    const auto result = simulate(load_game("hawk-dove"), {.learning = make_flow(1000, q),
                                                          .start = Profile{{0.2, 0.8}, {0.2, 0.8}},
                                                          .batch = make_batch()});
    const std::vector<double> x = get_values(result, "final");
    EXPECT_THAT(x, is_near({0.5, 0.5, 0.5, 0.5}, select_tolerance(1e-9, 1e-6)));
    EXPECT_EQ(x[0], x[2]);
  }
}

// Each of three players loses 1 per other player with the same action, so the diagonal is unstable.
TEST_P(Flow, SymmetryIsEnforcedOnlyBetweenEqualStarts) {
  std::vector<double> payoffs;
  for (int i = 0; i < 3; ++i) {
    for (unsigned profile = 0; profile < 8; ++profile) {
      const int one_count = std::popcount(profile);
      payoffs.push_back((profile >> (2 - i) & 1) != 0 ? -one_count : one_count - 3);
    }
  }
  const Array starts{{2, 6}, {0.2, 0.8, 0.2, 0.8, 0.2, 0.8, 0.2, 0.8, 0.6, 0.4, 0.2, 0.8}};
  const Array final = simulate(Game({2, 2, 2}, payoffs),
                               {.learning = make_flow(300), .start = starts, .batch = make_batch()})
                          .arrays.at("final");
  EXPECT_THAT(get_row(final, 0), is_near(std::vector(6, 0.5), select_tolerance(1e-9, 1e-6)));
  EXPECT_EQ(final.row(1)[0], final.row(1)[4]);
  EXPECT_GT(final.row(1)[2], 0.999);
}

// Each start lies on an unstable symmetric subspace, within which it converges to `expected`.
TEST_P(Flow, PreservesEverySymmetryType) {
  const Game offset_hawk_dove({2, 2}, {98.7, 102.1, 100.2, 100.7, -1.3, 0.2, 2.1, 0.7});
  const Game battle_of_sexes({2, 2}, {3, 0, 0, 2, 2, 0, 0, 3});
  const Game coordination({3, 3}, {3, 0, 0, 0, 3, 0, 0, 0, 3, 3, 0, 0, 0, 3, 0, 0, 0, 3});
  const std::vector<std::tuple<Game, Profile, std::vector<double>>> cases{
      {offset_hawk_dove, {{0.2, 0.8}, {0.2, 0.8}}, {14.0 / 29, 15.0 / 29, 14.0 / 29, 15.0 / 29}},
      {battle_of_sexes, barycenter({2, 2}), {0.6, 0.4, 0.4, 0.6}},
      {coordination, barycenter({3, 3}), std::vector(6, 1.0 / 3)},
      {coordination, {{0.2, 0.4, 0.4}, {0.1, 0.45, 0.45}}, {0, 0.5, 0.5, 0, 0.5, 0.5}}};
  for (const auto& [game, start, expected] : cases) {
    for (const Learning& learning :
         {make_flow(100), make_ftrl(1000, 0.1), make_ftrl_plus(1000, 0.1, 0)}) {
      // The reference preserves a symmetry only if its rounding errors are symmetric too.
      if (GetParam().backend == BackendChoice::reference && &game == &std::get<0>(cases[0]))
        continue;
      const auto result =
          simulate(game, {.learning = learning, .start = start, .batch = make_batch()});
      EXPECT_THAT(get_values(result, "final"), is_near(expected, select_tolerance(1e-7, 1e-5)))
          << get_name(learning.dynamics);
    }
  }
}

TEST_P(Flow, SmallAsymmetryIsNotSymmetrized) {
  const Game near_symmetric({2, 2}, {-1, 2, 0, 1, -1, 0, 2 + 1e-4, 1});
  const auto result = simulate(near_symmetric, {.learning = make_flow(200),
                                                .start = Profile{{0.2, 0.8}, {0.2, 0.8}},
                                                .batch = make_batch()});
  EXPECT_THAT(get_values(result, "final"), is_near({0, 1, 1, 0}, 1e-9))
      << "player 2 gains more as a hawk";
}

TEST_P(Flow, AverageOverATinyHorizonIsTheStart) {
  const auto result =
      simulate(load_game("siege"),
               {.learning = make_flow(1e-60), .start = kOffCenter, .batch = make_batch()});
  EXPECT_THAT(get_values(result, "average"),
              is_near(flatten(kOffCenter), select_tolerance(1e-14, 1e-6)));
}

TEST_P(Flow, EnergyIsTheRelativeEntropyOfTheCenter) {
  const auto result = simulate(load_game("siege.nfg"), {.learning = make_flow(5),
                                                        .start = kOffCenter,
                                                        .batch = make_batch(),
                                                        .measure = Profile{{1, 5}, {2, 3}}});
  const double energy =
      std::log(1 / 4.8) + 5 * std::log(5 / 1.2) + 2 * std::log(0.8) + 3 * std::log(1.2);
  EXPECT_NEAR(get_values(result, "energy")[0], energy, select_tolerance(1e-7, 1e-4));
}

TEST_P(Flow, ConstantOfMotionDoesNotDrift) {
  const Profile symmetric{{0.6, 0.3, 0.1}, {0.6, 0.3, 0.1}};
  const auto time = static_cast<double>(select_horizon(50'000, 500));
  for (const auto& [name, q, start] :
       {std::tuple<std::string, double, Start>{"sato", 1, RandomStart::flat},
        {"weighted-harmonic-2x3x4.nfg", 0, RandomStart::flat},
        {"rock-paper-scissors", 1, symmetric}}) {
    const auto result = simulate(
        load_game(name),
        {.learning = make_flow(time, q), .start = start, .batch = make_batch(2), .energy = true});
    // In f32, rounding errors accumulate in the energy, and the payoffs are only nearly harmonic.
    EXPECT_THAT(get_values(result, "energy_drift"), is_near({0, 0}, select_tolerance(1e-6, 5e-3)))
        << name;
  }
}

TEST_P(Flow, RecordingIncludesAnOffGridHorizon) {
  const auto result = simulate(load_game("matching-pennies"), {.learning = make_flow(1.05),
                                                               .start = kOffCenter,
                                                               .batch = make_batch(33),
                                                               .record_every = 0.25});
  EXPECT_THAT(get_values(result, "times"), testing::ElementsAre(0, 0.25, 0.5, 0.75, 1, 1.05));
  const Array& path = result.arrays.at("path");
  ASSERT_THAT(path.shape, testing::ElementsAre(33, 6, 4));
  for (std::size_t k = 1; k < 33; ++k) EXPECT_EQ(get_row(path, k), get_row(path, 0));
  EXPECT_NEAR(path.row(0)[0], 0.8, 1e-15);
  EXPECT_NEAR(path.row(0)[20], 0.6891376844, select_tolerance(1e-8, 1e-6));
  EXPECT_NEAR(result.path.back().strategies[1][0], 0.248440629, select_tolerance(1e-8, 1e-6));
}

TEST(FlowAccuracy, EstimateTracksTheTrueError) {
  const Game game = load_game("sato");
  const auto simulate_with = [&](double tolerance, BackendChoice backend) {
    return simulate(game, {.learning = {.time = 10, .tolerance = tolerance},
                           .batch = {.trajectories = 32, .backend = backend, .keep_arrays = true}});
  };
  const std::vector<double> reference =
      get_values(simulate_with(1e-12, BackendChoice::reference), "final");
  for (const double tolerance : {1e-4, 1e-6, 1e-8, 1e-10}) {
    const auto result = simulate_with(tolerance, BackendChoice::cpu);
    double error = 0;
    for (std::size_t k = 0; k < reference.size(); ++k)
      error = std::max(error, std::abs(result.arrays.at("final").values[k] - reference[k]));
    EXPECT_LT(error, tolerance * 20) << "10 units of time are 20 of this game's time scales";
    EXPECT_NEAR(result.run.accuracy->worst / error, 1, 0.2) << tolerance;
    EXPECT_FALSE(result.run.accuracy->accurate_until);
  }
}

// The rare action earns 1 less than the other, so its probability decays as e^-t. Player 2's
// strategy makes it the pivot, whose probability inside a Runge-Kutta step is 1 minus the others'.
TEST_P(Flow, AverageOfARareActionHasSmallRelativeError) {
  const Game game({2, 2}, {0, 1.5, 1, 0, 0, 0, 0, 0});
  for (const double probability : {0.0, 1e-20, 1e-14, 1e-12, 1e-10}) {
    const auto result = simulate(game, {.learning = make_flow(3),
                                        .start = Profile{{probability, 1 - probability}, {1, 0}},
                                        .batch = make_batch()});
    const double average = probability * (1 - std::exp(-3)) / 3;
    EXPECT_NEAR(get_values(result, "average")[0], average, 1e-3 * average);
  }
}

// Matching pennies is the worst case of both methods. Short runs take Runge-Kutta steps.
TEST(FlowAccuracy, ToleranceBoundsTheErrorPerTimeScale) {
  for (const char* name : {"matching-pennies", "sato", "harmonic-2x2x2.nfg"}) {
    const auto simulate_scores = [&](double tolerance, BackendChoice backend) {
      return get_values(
          simulate(load_game(name),
                   {.learning = {.time = 2.5, .tolerance = tolerance},
                    .start = RandomStart::shahshahani,
                    .batch = {.trajectories = 64, .backend = backend, .keep_arrays = true}}),
          "scores");
    };
    const std::vector<double> reference = simulate_scores(1e-14, BackendChoice::reference);
    for (const double tolerance : {0.1, 1e-4, 1e-6, 1e-8, 1e-10, 1e-12})
      EXPECT_THAT(simulate_scores(tolerance, BackendChoice::cpu), is_near(reference, 5 * tolerance))
          << name;
  }
}

// In the interior, orbits are circles with angular velocity 2. If the step control counted rounding
// as truncation error, macro steps would shrink until their increments were rounded away.
TEST(FlowAccuracy, TightToleranceDoesNotDegradeF32) {
  for (const double tolerance : {1e-8, 1e-9}) {
    const auto result =
        simulate(load_game("matching-pennies"),
                 {.learning = {.regularizer = {{2}}, .time = 5, .tolerance = tolerance},
                  .start = RandomStart::shahshahani,
                  .batch = {.trajectories = is_small_run() ? 100 : 20000,
                            .precision = Precision::f32,
                            .keep_arrays = true}});
    const Array& starts = result.arrays.at("start");
    for (std::size_t k = 0; k < starts.shape[0]; ++k) {
      const double a = starts.row(k)[0] - 0.5;
      const double b = starts.row(k)[2] - 0.5;
      if (std::hypot(a, b) > 0.499) continue;  // the orbit reaches or grazes the boundary
      ASSERT_NEAR(result.arrays.at("final").row(k)[0], 0.5 + a * std::cos(10) + b * std::sin(10),
                  2e-5)
          << k;
    }
  }
}

TEST(FlowAccuracy, EnergyDriftIsBoundedAtEveryHorizon) {
  for (const double time : {30.0, 300.0, 3000.0, 30000.0}) {
    const auto result =
        simulate(load_game("matching-pennies"),
                 {.learning = make_flow(time), .batch = {.trajectories = 16}, .energy = true});
    EXPECT_LT(std::max(result.energy_drift->max, -result.energy_drift->min), 1e-7) << time;
  }
}

TEST(FlowAccuracy, RunShorterThanAMacroStepHasAnErrorEstimate) {
  SimulateOptions options{
      .learning = make_flow(0.5), .start = kOffCenter, .batch = {.keep_arrays = true}};
  options.learning.tolerance = 1e-6;
  const auto result = simulate(load_game("matching-pennies"), options);
  options.learning.tolerance = 1e-12;
  options.batch.backend = BackendChoice::reference;
  const std::vector<double> reference =
      get_values(simulate(load_game("matching-pennies"), options), "final");
  double error = 0;
  for (std::size_t k = 0; k < reference.size(); ++k)
    error = std::max(error, std::abs(get_values(result, "final")[k] - reference[k]));
  EXPECT_NEAR(result.run.accuracy->worst / error, 1, 0.2);
}

TEST(FlowAccuracy, ErrorAccumulatesAcrossContinuations) {
  Start start = Profile{{0.5, 0.01, 0.49}, {0.5, 0.25, 0.25}};
  const auto uninterrupted =
      simulate(load_game("sato"), {.learning = make_flow(1000), .start = start});
  const double expected = uninterrupted.run.accuracy->accurate_until.value();
  std::optional<double> accurate_until;
  for (int segment = 0; segment < 40; ++segment) {
    const auto result =
        simulate(load_game("sato"),
                 {.learning = make_flow(25), .start = start, .batch = {.keep_arrays = true}});
    accurate_until = result.run.accuracy->accurate_until;
    start = Continuation{
        result.arrays, 0, result.elapsed, result.run.learning, result.run.game_fingerprint,
        accurate_until};
  }
  EXPECT_THAT(accurate_until, testing::Optional(testing::AllOf(testing::Gt(expected / 2),
                                                               testing::Lt(expected * 2))));
}

// 1/6 is not representable, and FTRL diverges from the equilibrium from any other point.
TEST(FlowAccuracy, ReportsWhenRoundingDominatesADiscretePath) {
  const Profile equilibrium{{1.0 / 6, 5.0 / 6}, {0.4, 0.6}};
  const auto measure_accuracy = [&](const Learning& learning) {
    return *simulate(load_game("siege"), {.learning = learning, .start = equilibrium}).run.accuracy;
  };
  EXPECT_TRUE(measure_accuracy(make_ftrl(5000, 0.3)).accurate_until);
  EXPECT_LT(measure_accuracy(make_ftrl_plus(5000, 0.3, 1)).worst, 1e-14);
}

TEST(FlowAccuracy, ReportsWhenAChaoticPathBecomesInaccurate) {
  const Profile start{{0.5, 0.01, 0.49}, {0.5, 0.25, 0.25}};
  const Accuracy accuracy =
      *simulate(load_game("sato"), {.learning = make_flow(2000), .start = start}).run.accuracy;
  ASSERT_TRUE(accuracy.accurate_until);
  EXPECT_GT(*accuracy.accurate_until, 50);
  EXPECT_LT(*accuracy.accurate_until, 500);
}

}  // namespace
}  // namespace ludyn::test
