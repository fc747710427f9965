// The flow with Brownian payoff noise.

#include <ranges>

#include "experiments/registry.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(NoisyFlow);

Learning make_noisy_flow(double time, std::vector<double> noise, double q = 1) {
  return {.regularizer = {{q}}, .time = time, .noise = std::move(noise)};
}

/// Expects the mean of value(k) over k < count to be within 4 standard errors of `expected`.
void expect_sample_mean(std::int64_t count, const auto& value, double expected) {
  double sum = 0, square_sum = 0;
  for (std::int64_t k = 0; k < count; ++k) {
    sum += value(k);
    square_sum += value(k) * value(k);
  }
  const auto n = static_cast<double>(count);
  EXPECT_NEAR(sum / n, expected, 4 * std::sqrt((square_sum / n - sum * sum / (n * n)) / n));
}

// With a constant payoff difference d, the score difference is an Ornstein-Uhlenbeck process with
// drift eta (d - alpha z) and variance rate 2 (eta sigma)^2. The first time is within one step.
TEST_P(NoisyFlow, ScoreDifferenceHasTheExactMeanAndVariance) {
  constexpr double kEta = 0.5, kSigma = 1.5, kDifference = 0.8;
  const std::int64_t count = select_batch_size(20'000, 500);
  for (const auto& [time, alpha] : {std::pair{0.007, 0.0}, {1.3, 0.0}, {1.3, 0.9}}) {
    Learning learning = add_discount(make_noisy_flow(time, {kSigma}), alpha);
    learning.eta = {kEta};
    const auto result =
        simulate(Game({3}, {kDifference, 0, 0}),
                 {.learning = learning, .start = barycenter({3}), .batch = make_batch(count)});
    const auto integrate_decay = [&](double rate) {
      return rate > 0 ? -std::expm1(-rate * time) / rate : time;
    };
    const double mean = kEta * kDifference * integrate_decay(kEta * alpha);
    const double variance = 2 * std::pow(kEta * kSigma, 2) * integrate_decay(2 * kEta * alpha);
    const Array& scores = result.arrays.at("scores");
    const auto get_deviation = [&](std::int64_t k, int action) {
      return scores.row(k)[0] - scores.row(k)[action] - mean;
    };
    expect_sample_mean(count, [&](auto k) { return get_deviation(k, 1); }, 0);
    expect_sample_mean(count, [&](auto k) { return std::pow(get_deviation(k, 2), 2); }, variance);
    // The two differences share only the first action's noise.
    expect_sample_mean(
        count, [&](auto k) { return get_deviation(k, 1) * get_deviation(k, 2); }, variance / 2);
    // The regret is an integral of the noiseless payoffs.
    EXPECT_NEAR(get_values(result, "regret")[0],
                kDifference * time * (1 - get_values(result, "average")[0]),
                select_tolerance(1e-12, 1e-5));
  }
}

// By Ito's formula, E[dE] = sum_i m_i eta_i sigma_i^2 x_i (1 - x_i) dt in matching pennies.
TEST_P(NoisyFlow, EnergyGrowsByItosFormula) {
  constexpr int kIntervalCount = 16;
  constexpr double kInterval = 0.125;
  const std::int64_t count = select_batch_size(10'000, 200);
  Learning learning = make_noisy_flow(kIntervalCount * kInterval, {0.6, 1});
  learning.eta = {1.2, 0.7};
  const auto result = simulate(load_game("matching-pennies"), {.learning = learning,
                                                               .start = kOffCenter,
                                                               .batch = make_batch(count),
                                                               .record_every = kInterval,
                                                               .measure = Profile{{1, 1}, {1, 1}}});
  const auto compute_martingale = [&](std::int64_t k) {
    double value = result.arrays.at("energy_drift").row(k)[0];
    for (int t = 0; t <= kIntervalCount; ++t) {
      const double weight = (t % kIntervalCount == 0 ? 0.5 : 1) * kInterval;
      for (int i = 0; i < 2; ++i) {
        const double x = result.arrays.at("path").row(k)[4 * t + 2 * i];
        value -= weight * 2 * learning.eta[i] * std::pow(learning.noise[i], 2) * x * (1 - x);
      }
    }
    return value;
  };
  expect_sample_mean(count, compute_martingale, 0);
  EXPECT_GT(result.energy_drift->mean.low, 0.5);
  EXPECT_FALSE(result.run.accuracy);
}

// Negligible noise leaves the error of the drift. A quarter of the tolerance halves the step.
TEST_P(NoisyFlow, DriftHasOrderTwo) {
  const Game game = load_game("matching-pennies");
  const auto run = [&](const Learning& learning) {
    return get_values(simulate(game, {.learning = add_discount(learning, 0.1),
                                      .start = kOffCenter,
                                      .batch = make_batch(1)}),
                      "final");
  };
  const std::vector<double> exact = run(make_flow(3));
  const auto compute_error = [&](double tolerance) {
    Learning learning = make_noisy_flow(3, {1e-12});
    learning.tolerance = tolerance;
    const std::vector<double> x = run(learning);
    return std::hypot(x[0] - exact[0], x[2] - exact[2]);
  };
  const double coarse_error = compute_error(4e-3);
  const double fine_error = compute_error(1e-3);
  EXPECT_NEAR(coarse_error / fine_error, 4, 0.3);
  EXPECT_LT(fine_error, 1e-3);
}

TEST_P(NoisyFlow, PathDependsOnNeitherBatchNorRecordingNorHorizon) {
  const Game game = load_game("random:3x2x2");
  const auto run = [&](double time, std::vector<double> record, std::int64_t first) {
    Batch batch = make_batch(4 - first);
    batch.first = first;
    return simulate(game, {.learning = make_noisy_flow(time, {0.5, 0, 1}),
                           .batch = batch,
                           .record = std::move(record)});
  };
  const auto recorded = run(2.1, {0.301, 1.7}, 0);
  EXPECT_EQ(get_row(run(2.1, {}, 3).arrays.at("final"), 0),
            get_row(recorded.arrays.at("final"), 3));
  EXPECT_THAT(recorded.arrays.at("path").row(3).first(7),
              testing::ElementsAreArray(get_values(run(0.301, {}, 3), "final")));
}

TEST_P(NoisyFlow, ContinuationFromTheEndOfAStepExtendsThePath) {
  const Game game = load_game("random:3x2");
  const auto whole =
      simulate(game, {.learning = make_noisy_flow(2.3, {1}), .batch = make_batch(3)});
  const auto part = simulate(game, {.learning = make_noisy_flow(1, {1}), .batch = make_batch(3)});
  const auto rest = simulate(game, {.learning = {.time = 1.3},
                                    .start = Continuation{part.arrays, 0, 1, part.run.learning, ""},
                                    .batch = make_batch()});
  for (const char* name : {"final", "average", "regret"}) {
    EXPECT_THAT(get_values(rest, name),
                is_near(get_values(whole, name), select_tolerance(1e-11, 1e-4)));
  }
}

// Three runs within one step must add their variances, which they would not if they shared noise.
TEST_P(NoisyFlow, ContinuationWithinAStepDrawsIndependentNoise) {
  constexpr double kTime = 0.005;
  const std::int64_t count = select_batch_size(10'000, 1000);
  SimulateOptions options{.learning = make_noisy_flow(kTime, {1}),
                          .start = barycenter({2}),
                          .batch = make_batch(count)};
  SimulateResult result;
  for (int run = 0; run < 3; ++run) {
    result = simulate(Game({2}, {1, 0}), options);
    options.start = Continuation{result.arrays, 0, result.elapsed, result.run.learning, ""};
  }
  const auto get_square = [&](std::int64_t k) {
    const auto y = result.arrays.at("scores").row(k);
    return std::pow(y[0] - y[1] - 3 * kTime, 2);
  };
  expect_sample_mean(count, get_square, 2 * 3 * kTime);
}

// The reference takes the same steps. The second family uses a thread group on a GPU.
TEST_P(NoisyFlow, SweepAgreesWithTheReferenceAndTheNoiselessFlow) {
  for (const auto& [family, q] : {std::pair{"random:2x3x2", 0.5}, {"zero-sum:14x13", 1.0}}) {
    const Games games = Games::family(family, 1, 2);
    SimulateOptions options{.learning = add_discount(make_flow(0.7, q), 0.2),
                            .batch = make_batch(2)};
    const auto exact = simulate(games, options);
    const auto run = [&] {
      const auto result =
          sweep(games, {{{Swept::noise, {0, 0.5}}, {Swept::eta, {1, 0.3}}}, options});
      const auto regret = std::ranges::find(result.run.breakdown, "regret", &Breakdown::name);
      // Each estimate is followed by its interval.
      return std::vector(std::from_range, regret->estimates.values | std::views::stride(3));
    };
    const std::vector<double> regret = run();
    EXPECT_NEAR(regret[0], exact.regret[0].mean.estimate, 1e-4);
    options.batch.backend = BackendChoice::reference;
    options.batch.precision = Precision::f64;
    EXPECT_THAT(regret, is_near(run(), select_tolerance(1e-10, 1e-4)));
  }
}

// Without noise, the Nash gap is 1 - logistic(t). It reaches 0.1 at log 9 = 2.197. The step is 1/32
// in that game, and 1/64 in matching pennies.
TEST_P(NoisyFlow, EventsAreDetectedAtTheNextStep) {
  const auto convergence = converge(Game({2}, {1, 0}), {.learning = make_noisy_flow(4, {1e-9}),
                                                        .start = barycenter({2}),
                                                        .batch = make_batch(1),
                                                        .gap = 0.1});
  EXPECT_EQ(get_values(convergence, "hitting_time")[0], std::ceil(32 * std::log(9)) / 32);
  const auto get_return_time = [&](const Learning& learning) {
    return get_values(
        recurrence(
            load_game("matching-pennies"),
            {.learning = learning, .start = kOffCenter, .batch = make_batch(1), .radii = {0.1}}),
        "first_return")[0];
  };
  EXPECT_EQ(get_return_time(make_noisy_flow(9, {1e-9})),
            std::ceil(64 * get_return_time(make_flow(9))) / 64);
}

TEST(NoisyFlowSettings, ExperimentsThatRequireASmoothPathAreRejected) {
  const Game game = load_game("matching-pennies");
  const Learning learning = make_noisy_flow(1, {0.1});
  EXPECT_THROW(section(game, {.learning = learning, .plane = {{1, -1}, {0, 0}}}), InputError);
  EXPECT_THROW(lyapunov(game, {.learning = learning}), InputError);
  EXPECT_THROW(volume(game, {.learning = learning, .radius = 0.3}), InputError);
}

TEST(NoisyFlowSettings, ZeroNoiseIsTheDeterministicFlow) {
  const Game game = load_game("siege");
  const Batch batch{.trajectories = 2, .keep_arrays = true};
  EXPECT_EQ(simulate(game, {.learning = make_noisy_flow(3, {0}), .batch = batch}).arrays,
            simulate(game, {.learning = make_flow(3), .batch = batch}).arrays);
}

}  // namespace
}  // namespace ludyn::test
