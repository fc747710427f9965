// Noisy, sampled and bandit feedback.

#include <algorithm>
#include <numeric>

#include "ludyn/analysis.hpp"
#include "ludyn/simulate.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

LUDYN_SUITE_ON_EACH_TARGET(StochasticFeedback);

Learning set_feedback(Learning learning, Feedback feedback, double noise = 0) {
  learning.feedback = feedback;
  if (noise > 0) learning.noise = {noise};
  return learning;
}

struct Moments {
  double mean = 0, variance = 0, standard_error = 0;
};

/// Returns the sample moments of column `a` minus column `b`.
Moments compute_difference_moments(const Array& array, int a, int b) {
  const auto n = static_cast<double>(array.shape[0]);
  Moments moments;
  for (std::size_t k = 0; k < array.shape[0]; ++k)
    moments.mean += (array.row(k)[a] - array.row(k)[b]) / n;
  for (std::size_t k = 0; k < array.shape[0]; ++k)
    moments.variance += std::pow(array.row(k)[a] - array.row(k)[b] - moments.mean, 2) / (n - 1);
  moments.standard_error = std::sqrt(moments.variance / n);
  return moments;
}

// After one step of size 1, the score increment equals the payoff estimate.
TEST_P(StochasticFeedback, EstimatorsAreUnbiasedAtTheSamplingStrategies) {
  const Game game = rescale_payoffs(load_game("random:3x2", 5), 1, 0.5);
  const Profile start{{0.7, 0.2, 0.1}, {0.9, 0.1}};
  for (const Feedback feedback : {Feedback::full, Feedback::sampled, Feedback::bandit}) {
    Learning learning = set_feedback(make_ftrl(1, 1), feedback, 0.3);
    Profile sampling_profile = start;
    if (feedback != Feedback::full) {
      learning.exploration = 0.6;
      for (auto& x : sampling_profile) {
        for (double& p : x) p = 0.4 * p + 0.6 / static_cast<double>(x.size());
      }
    }
    const auto result = simulate(game, {.learning = learning,
                                        .start = start,
                                        .batch = make_batch(select_batch_size(200'000, 3000))});
    EXPECT_THAT(get_row(result.arrays.at("average"), 0), is_near(flatten(sampling_profile), 1e-6));
    const std::vector<double> x = flatten(start);
    const std::vector<double> v = flatten(compute_payoff_vectors(game, sampling_profile));
    for (const auto& [a, b] : {std::pair{0, 1}, {0, 2}, {3, 4}}) {
      const Moments increment = compute_difference_moments(result.arrays.at("scores"), a, b);
      EXPECT_NEAR(increment.mean - std::log(x[a] / x[b]), v[a] - v[b], 4 * increment.standard_error)
          << get_name(feedback);
    }
  }
}

TEST_P(StochasticFeedback, NoiseIsIndependentBetweenActionsAndSteps) {
  const std::int64_t n = select_batch_size(50'000, 1000);
  const auto result = simulate(Game({3}, {0, 0, 0}),
                               {.learning = set_feedback(make_ftrl(20, 0.5), Feedback::full, 3),
                                .start = barycenter({3}),
                                .batch = make_batch(n)});
  for (const auto& [a, b] : {std::pair{0, 1}, {0, 2}, {1, 2}}) {
    EXPECT_NEAR(compute_difference_moments(result.arrays.at("scores"), a, b).variance /
                    (2 * 20 * 1.5 * 1.5),
                1, 4 * std::sqrt(2.0 / static_cast<double>(n)));
  }
}

TEST_P(StochasticFeedback, ZeroNoiseMatchesTheDeterministicRule) {
  const Game game = load_game("harmonic:3x2");
  Learning learning = make_ftrl_plus(200, 0.1, 0.5);
  const auto exact = simulate(game, {.learning = learning, .batch = make_batch(8)});
  learning.noise = {0};
  EXPECT_EQ(simulate(game, {.learning = learning, .batch = make_batch(8)}).arrays, exact.arrays);
  learning.noise = {1e-14};
  EXPECT_THAT(get_values(simulate(game, {.learning = learning, .batch = make_batch(8)}), "final"),
              is_near(get_values(exact, "final"), select_tolerance(1e-12, 1e-5)));
}

// With one player, the realized regret is the payoff difference times the number of draws of the
// dominated action.
TEST_P(StochasticFeedback, RealizedRegretUsesTheSampledActions) {
  const auto result = simulate(Game({2}, {5, 2}),
                               {.learning = set_feedback(make_ftrl(300, 0.002), Feedback::bandit),
                                .start = barycenter({2}),
                                .batch = make_batch(select_batch_size(4000, 200))});
  for (std::size_t k = 0; k < 200; ++k) {
    const double draw_count = 300 * result.arrays.at("frequencies").row(k)[1];
    EXPECT_NEAR(draw_count, std::round(draw_count), 1e-10);
    EXPECT_NEAR(get_values(result, "realized_regret")[k], 3 * draw_count, 1e-9);
  }
  EXPECT_TRUE(interval_contains(result.realized_regret[0].mean, result.regret[0].mean.estimate));
  EXPECT_GT(result.realized_regret[0].deviation, 1);
}

TEST_P(StochasticFeedback, ZeroProbabilityActionIsNeverSampled) {
  Learning learning = set_feedback(make_ftrl(200, 0.01), Feedback::bandit);
  learning.exploration = 0;
  const auto result =
      simulate(Game({4}, {9, 1, 1, 8}), {.learning = learning,
                                         .start = Profile{{0, 0.5, 0.5, 0}},
                                         .batch = make_batch(select_batch_size(5000, 50))});
  EXPECT_EQ(result.frequencies[0].max + result.frequencies[3].max, 0);
}

TEST_P(StochasticFeedback, OnlyBanditFeedbackDependsOnAPayoffOffset) {
  const Game game = load_game("random:3x2", 5);
  const auto simulate_final = [&](Feedback feedback, double offset) {
    return get_values(simulate(rescale_payoffs(game, 1, offset),
                               {.learning = set_feedback(make_ftrl(5, 0.01), feedback, 0.3),
                                .batch = make_batch(4)}),
                      "final");
  };
  EXPECT_THAT(simulate_final(Feedback::sampled, 8),
              is_near(simulate_final(Feedback::sampled, 0), 1e-6));
  EXPECT_THAT(simulate_final(Feedback::bandit, 8),
              testing::Not(is_near(simulate_final(Feedback::bandit, 0), 1e-2)));
}

TEST_P(StochasticFeedback, ReplayAndContinuationUseTheSameRandomStream) {
  const Game game = load_game("harmonic:3x2");
  Learning learning = set_feedback(make_ftrl_plus(100, 0.2, 0.5), Feedback::bandit, 0.1);
  learning.adaptive = true;
  learning.exploration = 0.5;
  learning.exploration_decay = 0.2;
  const auto full = simulate(game, {.learning = learning, .batch = make_batch(70)});
  Batch single_row = make_batch(1);
  single_row.first = 67;
  EXPECT_EQ(get_values(simulate(game, {.learning = learning, .batch = single_row}), "scores"),
            get_row(full.arrays.at("scores"), 67));

  learning.steps = 37;
  const auto initial = simulate(game, {.learning = learning, .batch = single_row});
  const auto continued =
      simulate(game, {.learning = {.dynamics = Dynamics::ftrl_plus, .steps = 63},
                      .start = Continuation{initial.arrays, 67, 37, initial.run.learning, ""},
                      .batch = make_batch()});
  for (const char* name : {"final", "frequencies", "realized_regret", "regret", "step_size"})
    EXPECT_THAT(get_values(continued, name),
                is_near(get_row(full.arrays.at(name), 67), select_tolerance(1e-10, 1e-3)))
        << name;
}

}  // namespace
}  // namespace ludyn::test
