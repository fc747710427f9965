// The flow in large games, whose steps follow the local time scale. With entropy, the total
// probabilities of an action's copies follow the flow of the game without copies.

#include "ludyn/math/rules/registry.hpp"
#include "ludyn/simulate.hpp"
#include "ludyn/volume.hpp"
#include "plan/kernel_config.hpp"
#include "settings/resolve.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(LargeFlow);

constexpr int kReplicatedActionCount = 64;

/// The two-player game in which action a is a copy of action a % `game.actions(i)`.
Game replicate_actions(const Game& game) {
  std::vector<double> payoffs;
  for (int i = 0; i < 2; ++i) {
    for (int a = 0; a < kReplicatedActionCount; ++a) {
      for (int b = 0; b < kReplicatedActionCount; ++b)
        payoffs.push_back(
            game.payoffs(i)[a % game.actions(0) * game.stride(0) + b % game.actions(1)]);
    }
  }
  return {{kReplicatedActionCount, kReplicatedActionCount}, payoffs};
}

/// Divides each probability among its copies in the ratio 1 : 3 : 5 : ..., so no copies are tied.
Profile replicate_start(const Profile& start) {
  Profile replicated;
  for (const std::vector<double>& x : start) {
    const auto action_count = static_cast<int>(x.size());
    const int copy_count = kReplicatedActionCount / action_count;
    std::vector<double>& copies = replicated.emplace_back();
    for (int a = 0; a < kReplicatedActionCount; ++a) {
      const int weight = 2 * (a / action_count) + 1;
      copies.push_back(x[a % action_count] * weight / (copy_count * copy_count));
    }
  }
  return replicated;
}

/// The total of each action's copies, for both players in turn.
std::vector<double> sum_copies(const std::vector<double>& values, int action_count = 2) {
  std::vector<double> sums(2UZ * action_count);
  for (int k = 0; k < std::ssize(values); ++k)
    sums[k / kReplicatedActionCount * action_count + k % action_count] += values[k];
  return sums;
}

bool selects_embedded_flow(const Game& game, const Learning& learning,
                           bool allows_long_steps = true) {
  engine::RunSpec spec;
  spec.game = &game;
  spec.learning = resolve(learning, game.players(), spec.precision);
  spec.observer = engine::RegretSpec{};
  spec.allows_long_steps = allows_long_steps;
  return engine::KernelConfig(spec).rule() == math::kEmbeddedFlow;
}

SimulateResult simulate_copies(const Game& game, double time, const Profile& start,
                               const Batch& batch = {.keep_arrays = true}) {
  const Game replicated = replicate_actions(game);
  EXPECT_TRUE(selects_embedded_flow(replicated, make_flow(time)));
  return simulate(replicated,
                  {.learning = make_flow(time), .start = replicate_start(start), .batch = batch});
}

TEST(LargeFlowAccuracy, SplittingRemainsForLongConservativeRunsAndOldCheckpoints) {
  const Game game = load_game("harmonic:64x64");
  EXPECT_TRUE(selects_embedded_flow(game, make_flow(20)));
  EXPECT_FALSE(selects_embedded_flow(game, make_flow(20), false));
  EXPECT_FALSE(selects_embedded_flow(game, make_flow(1e5)));
  EXPECT_FALSE(selects_embedded_flow(game, make_flow(20, 1.5)));
  EXPECT_FALSE(selects_embedded_flow(load_game("harmonic:8x8"), make_flow(20)));
}

// The expected values are SciPy's for the game without copies.
TEST_P(LargeFlow, CopiesFollowMatchingPennies) {
  const auto result = simulate_copies(load_game("matching-pennies"), 20, kOffCenter, make_batch());
  EXPECT_THAT(sum_copies(get_values(result, "final")),
              is_near({0.6977944357, 0.3022055643, 0.7455937522, 0.2544062478},
                      select_tolerance(2e-8, 1e-4)));
}

// No payoff changes, so only the error of the time average limits the step. x_2 is logistic, and
// its integral is log(0.999 + 0.001 e^t).
TEST_P(LargeFlow, AverageFollowsTheLogisticSolution) {
  constexpr double kTime = 12;
  const auto result = simulate_copies(Game({2, 2}, {0, 0, 1, 1, 0, 0, 0, 0}), kTime,
                                      {{0.999, 0.001}, {1, 0}}, make_batch());
  const double integral = std::log(0.999 + 0.001 * std::exp(kTime));
  EXPECT_THAT(
      sum_copies(get_values(result, "average")),
      is_near({1 - integral / kTime, integral / kTime, 1, 0}, select_tolerance(1e-8, 1e-5)));
  EXPECT_NEAR(get_values(result, "regret")[0], kTime - integral, select_tolerance(1e-9, 1e-4));
}

// An action is a pair (c, m), with the payoff [c = the opponent's c] + gain m. The distribution of
// c leaves the saddle at rate 1/2, far below the error estimate, while that of m moves slowly.
TEST(LargeFlowAccuracy, SmallModeKeepsItsRelativeAccuracyBesideALargerMotion) {
  constexpr double kOffset = 0x1p-26, kTime = 16;
  for (const double gain : {0.1, 0.01, 0.0}) {
    std::vector<double> payoffs;
    for (int k = 0; k < 32; ++k) {
      const int a = k / 4 % 4, b = k % 4;
      payoffs.push_back((a % 2 == b % 2 ? 1 : 0) + ((k < 16 ? a : b) >= 2 ? gain : 0));
    }
    const double high = 0.25 + kOffset / 2, low = 0.25 - kOffset / 2;
    const auto result = simulate_copies(Game({4, 4}, payoffs), kTime,
                                        {{high, low, high, low}, {0.25, 0.25, 0.25, 0.25}});
    const double deviation = sum_copies(get_values(result, "final"))[0] - 0.5;
    EXPECT_NEAR(deviation / (kOffset * std::cosh(kTime / 2)), 1, 1e-6) << gain;
  }
}

// Player 1's second action rises from e^-200 at rate 1, long after all other motion has ended. Its
// probability is logistic, and player 2's score difference changes at rate 1 + x_2.
TEST(LargeFlowAccuracy, LongStepsDoNotSkipARisingAction) {
  constexpr double kTime = 2000;
  const auto result = simulate_copies(Game({2, 2}, {0, 0, 1, 1, 0, 1, 0, 2}), kTime,
                                      {{1, std::exp(-200)}, {0.5, 0.5}});
  const std::vector<double> y = get_values(result, "scores");
  EXPECT_NEAR(y[kReplicatedActionCount + 1] - y[kReplicatedActionCount], 2 * kTime - 200, 1e-8);
  const std::vector<double> average = sum_copies(get_values(result, "average"));
  EXPECT_NEAR(average[0] * kTime, 200, 1e-8);
  EXPECT_NEAR(average[2] * kTime, std::log(2), 1e-8);
}

// The rare action earns 1 less than the other, so its probability decays as e^-t.
TEST(LargeFlowAccuracy, AverageOfARareActionHasSmallRelativeError) {
  constexpr double kTime = 30, kProbability = 1e-12;
  const auto result = simulate_copies(Game({2, 2}, {0, 0, 1, 1, 0, 0, 0, 0}), kTime,
                                      {{kProbability, 1 - kProbability}, {0.5, 0.5}});
  EXPECT_NEAR(sum_copies(get_values(result, "average"))[0] * kTime / kProbability, 1, 1e-3);
}

// Each score difference changes at rate 1 - loss p, where p is the opponent's second probability.
// So log p + (loss - 1) log(1 - p) changes by the same amount for both players.
TEST(LargeFlowAccuracy, StiffChickenConservesItsInvariant) {
  for (const double loss : {1e2, 1e5}) {
    const auto compute_term = [&](double log_odds) {
      return log_odds -
             loss * (std::max(log_odds, 0.0) + std::log1p(std::exp(-std::abs(log_odds))));
    };
    const auto result =
        simulate_copies(Game({2, 2}, {0, -1, 1, -loss, 0, 1, -1, -loss}), 10, kOffCenter);
    const std::vector<double> y = get_values(result, "scores");
    // The first copies of both actions have the same share.
    EXPECT_NEAR(compute_term(y[1] - y[0]) -
                    compute_term(y[kReplicatedActionCount + 1] - y[kReplicatedActionCount]),
                compute_term(std::log(0.25)) - compute_term(0), loss * 1e-7)
        << loss;
  }
}

// The diagonal of hawk-dove is unstable, and play on it converges to (1/2, 1/2).
TEST(LargeFlowAccuracy, SymmetricPlayStaysSymmetric) {
  const auto result = simulate_copies(load_game("hawk-dove"), 1000, {{0.2, 0.8}, {0.2, 0.8}});
  const std::vector<double> x = get_values(result, "final");
  EXPECT_THAT(sum_copies(x), is_near({0.5, 0.5, 0.5, 0.5}, 1e-9));
  EXPECT_EQ(x[0], x[kReplicatedActionCount]);
}

TEST(LargeFlowAccuracy, EnergyDriftIsSmall) {
  const Game game = load_game("harmonic:8x8x8");
  ASSERT_TRUE(selects_embedded_flow(game, make_flow(2000)));
  const auto result =
      simulate(game, {.learning = make_flow(2000), .batch = {.trajectories = 4}, .energy = true});
  EXPECT_LT(std::max(result.energy_drift->max, -result.energy_drift->min), 1e-8);
}

// A harmonic game preserves Shahshahani volume, so each Jacobian weight is 1.
TEST(LargeFlowAccuracy, HarmonicGamePreservesVolume) {
  const auto result = volume(load_game("harmonic:6x6x6"), {.learning = make_flow(20),
                                                           .batch = {.trajectories = 128},
                                                           .radius = 0.2,
                                                           .method = VolumeMethod::jacobian});
  EXPECT_NEAR(result.series.back().ratio->estimate, 1, 1e-8);
}

TEST(LargeFlowAccuracy, ToleranceBoundsTheErrorAndTheRerunEstimatesIt) {
  const Game game = load_game("random:6x6x6");
  for (const double q : {1.0, 0.5}) {
    const auto simulate_with = [&](double tolerance, BackendChoice backend) {
      return simulate(game,
                      {.learning = {.regularizer = {{q}}, .time = 10, .tolerance = tolerance},
                       .batch = {.trajectories = 2, .backend = backend, .keep_arrays = true}});
    };
    const auto reference = simulate_with(1e-11, BackendChoice::reference);
    const std::vector<double> expected = get_values(reference, "final");
    for (const double tolerance : {1e-6, 1e-8}) {
      ASSERT_TRUE(
          selects_embedded_flow(game, {.regularizer = {{q}}, .time = 10, .tolerance = tolerance}));
      const auto result = simulate_with(tolerance, BackendChoice::cpu);
      EXPECT_THAT(get_values(result, "scores"),
                  is_near(get_values(reference, "scores"), tolerance));
      double error = 0;
      for (std::size_t k = 0; k < expected.size(); ++k)
        error = std::max(error, std::abs(result.arrays.at("final").values[k] - expected[k]));
      EXPECT_NEAR(result.run.accuracy->worst / error, 1, 0.2) << q << " " << tolerance;
    }
  }
}

TEST(LargeFlowAccuracy, StepsAreIndependentOfTheBatch) {
  for (const auto& [name, q] : {std::pair{"random:64x64", 1.0}, {"random:6x6x6", 0.45}}) {
    const Game game = load_game(name);
    ASSERT_TRUE(selects_embedded_flow(game, make_flow(20, q)));
    const auto run = [&](std::int64_t first, std::int64_t count) {
      const Batch batch{.trajectories = count,
                        .first = first,
                        .backend = BackendChoice::cpu,
                        .keep_arrays = true};
      return simulate(game, {.learning = make_flow(20, q), .batch = batch}).arrays;
    };
    const Arrays batch = run(0, 40);
    for (const int row : {3, 37}) {
      const Arrays single = run(row, 1);
      for (const char* array : {"scores", "average", "regret"})
        EXPECT_EQ(get_row(single.at(array), 0), get_row(batch.at(array), row)) << name << array;
    }
  }
}

}  // namespace
}  // namespace ludyn::test
