// Reproduces published results.

#include <fmt/format.h>

#include <boost/math/special_functions/binomial.hpp>

#include "ludyn/survey.hpp"
#include "ludyn/sweep.hpp"
#include "support/targets.hpp"

namespace ludyn::test {
namespace {

class Literature : public testing::Test {
 protected:
  void SetUp() override {
    if (is_small_run()) GTEST_SKIP() << "LUDYN_SMALL_RUNS excludes long runs";
  }
};

// PNAS 99:4748 (2002). Their largest exponents are for k = 1 to 5; reruns differ by up to 40%.
TEST_F(Literature, SatoAkiyamaFarmerChaoticOrbits) {
  Array starts{{5, 6}, {}};
  for (int k = 1; k <= 5; ++k)
    starts.values.insert(starts.values.end(), {0.5, 0.01 * k, 0.5 - 0.01 * k, 0.5, 0.25, 0.25});
  for (const auto& [e, published] : {std::pair{0.25, std::array{49.0, 35.3, 16.6, 0.4, 0.4}},
                                     {0.5, std::array{61.6, 35.0, 28.1, 12.1, 0.2}}}) {
    const Game game({3, 3}, {e, -1, 1, 1, e, -1, -1, 1, e, -e, 1, -1, -1, -e, 1, 1, -1, -e});
    const auto result = lyapunov(
        game, {.learning = make_flow(100'000), .start = starts, .batch = {.keep_arrays = true}});
    for (std::size_t k = 0; k < 5; ++k) {
      const auto exponents = get_row(result.arrays.at("exponents"), k);
      const bool is_chaotic = published[k] > 5;
      EXPECT_EQ(exponents[0] > 0.005, is_chaotic) << e << ' ' << k;
      EXPECT_EQ(get_values(result, "chaotic")[k] == 1, is_chaotic) << e << ' ' << k;
      if (is_chaotic) {
        EXPECT_NEAR(1000 * exponents[0] / published[k], 1, 0.5) << e << ' ' << k;
      }
      EXPECT_THAT(exponents, is_near({exponents[0], 0, 0, -exponents[0]}, 5e-4));
      EXPECT_NEAR(get_values(result, "sum")[k], 0, 1e-12);
    }
  }
}

// J. Res. Natl. Bur. Stand. 72B (1968).
TEST_F(Literature, GoldbergGoldmanNewmanPureEquilibriumProbability) {
  using boost::math::binomial_coefficient;
  for (const auto& [m, n] : {std::pair{2U, 2U}, {2U, 5U}, {3U, 3U}, {8U, 6U}}) {
    double probability_of_none = 0;
    for (unsigned k = 0; k <= std::min(m, n); ++k) {
      probability_of_none += binomial_coefficient<double>(m, k) *
                             binomial_coefficient<double>(n, k) * std::tgamma(k + 1) /
                             std::pow(-1.0 * m * n, k);
    }
    const auto result = survey(Games::family(fmt::format("random:{}x{}", m, n), 0, 400'000));
    EXPECT_TRUE(interval_contains(result.has_pure_equilibrium, 1 - probability_of_none))
        << m << 'x' << n;
    EXPECT_TRUE(interval_contains(result.pure_equilibria.mean, 1));
  }
}

// arXiv 2503.16285.
TEST_F(Literature, BichlerEtAlConvergenceGrowsWithPotentialness) {
  const auto result = sweep(
      Games::family("random:4x4", 0, 2000),
      {{{Swept::mix, {0.1, 0.3, 0.5, 0.7, 0.9}}},
       ConvergeOptions{.learning = make_ftrl(2000, 1), .batch = {.trajectories = 2}, .gap = 1e-6}});
  const Array& converged = result.run.breakdown.front().estimates;
  for (std::size_t point = 1; point < 5; ++point)
    EXPECT_GT(converged.row(point)[1], converged.row(point - 1)[2]);
  EXPECT_LT(converged.row(0)[0], 0.02);
  EXPECT_GT(converged.row(4)[0], 0.95);
}

// The potential and harmonic components have dimensions n^2 - 1 and (n - 1)^2, and their norms
// scale as the square roots of those.
TEST_F(Literature, BichlerEtAlPotentialnessConcentrates) {
  double previous_deviation = 1;
  Distribution potentialness;
  for (const int n : {2, 4, 8, 16}) {
    potentialness = survey(Games::family(fmt::format("random:{0}x{0}", n), 0, 5000)).potentialness;
    EXPECT_LT(potentialness.deviation,
              0.65 * std::exchange(previous_deviation, potentialness.deviation));
  }
  EXPECT_NEAR(potentialness.mean.estimate, std::sqrt(255.0) / (std::sqrt(255.0) + 15), 0.002);
}

}  // namespace
}  // namespace ludyn::test
