#include "statistics/paired_difference.hpp"

#include <gmock/gmock.h>

#include <boost/math/distributions/binomial.hpp>
#include <random>

namespace ludyn::test {
namespace {

Estimate estimate_mean_difference(const std::vector<double>& differences, double limit = 1) {
  return estimate_paired_difference(differences, std::vector<double>(differences.size()), limit);
}

// With no discordant pair among n, the exact one-sided bound on their rate is 1 - 0.025^(1/n).
TEST(PairedDifference, ConstantSampleHasTheBinomialBound) {
  for (const int size : {30, 1000}) {
    const Estimate interval = estimate_mean_difference(std::vector<double>(size), 2);
    const double expected = 2 * (1 - std::pow(0.025, 1.0 / size));
    EXPECT_NEAR(interval.high, expected, 0.02 * expected);
    EXPECT_EQ(interval.low, -interval.high);
  }
  EXPECT_THAT(estimate_mean_difference({1}), testing::FieldsAre(1, -1, 1));
}

// The exact coverage for two fractions, summed over the counts of both kinds of discordant pair.
TEST(PairedDifference, CoversRareAndFrequentDiscordantPairs) {
  using boost::math::binomial;
  for (const int size : {1, 2, 5, 12, 40}) {
    std::map<std::pair<int, int>, Estimate> intervals;
    for (int wins = 0; wins <= size; ++wins) {
      for (int losses = 0; wins + losses <= size; ++losses) {
        std::vector<double> differences(wins, 1);
        differences.resize(wins + losses, -1);
        differences.resize(size);
        const Estimate interval = intervals[{wins, losses}] = estimate_mean_difference(differences);
        ASSERT_TRUE(-1 <= interval.low && interval.low < interval.high && interval.high <= 1);
      }
    }
    for (const double win_rate : {0.002, 0.02, 0.07, 0.085, 0.12, 0.3, 0.5, 0.9, 0.99}) {
      for (const double loss_given_no_win : {0.0, 0.01, 0.1, 0.5, 1.0}) {
        const double mean = win_rate - (1 - win_rate) * loss_given_no_win;
        double coverage = 0;
        for (const auto& [counts, interval] : intervals) {
          if (interval.low > mean || mean > interval.high) continue;
          coverage += pdf(binomial(size, win_rate), counts.first) *
                      pdf(binomial(size - counts.first, loss_given_no_win), counts.second);
        }
        EXPECT_GE(coverage, 0.95) << size << ' ' << win_rate << ' ' << loss_given_no_win;
      }
    }
  }
}

// Differences of log gaps: a rule that is slightly better, but rarely fails by 12 decades.
TEST(PairedDifference, CoversSkewedMeans) {
  constexpr int kSeedCount = 500;
  constexpr double kLimit = 12;
  std::mt19937_64 engine(1);
  std::uniform_real_distribution uniform;
  const auto expect_coverage = [&](const auto& draw, double mean) {
    for (const int size : {5, 30, 300}) {
      int miss_count = 0;
      std::vector<double> differences(size);
      for (int seed = 0; seed < kSeedCount; ++seed) {
        std::ranges::generate(differences, draw);
        const Estimate interval = estimate_mean_difference(differences, kLimit);
        miss_count += interval.low > mean || interval.high < mean ? 1 : 0;
      }
      EXPECT_LE(miss_count, 0.07 * kSeedCount) << size << " values with mean " << mean;
    }
  };
  for (const double rate : {0.003, 0.011, 0.1}) {
    expect_coverage([&] { return uniform(engine) < rate ? kLimit : -0.1 * uniform(engine); },
                    rate * kLimit - (1 - rate) * 0.05);
  }
  expect_coverage([&] { return -kLimit * std::pow(uniform(engine), 20); }, -kLimit / 21);
  expect_coverage([&] { return kLimit * (2 * uniform(engine) - 1); }, 0);
}

}  // namespace
}  // namespace ludyn::test
