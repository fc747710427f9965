#include "statistics/intervals.hpp"

#include <gmock/gmock.h>

#include <boost/math/distributions/binomial.hpp>
#include <random>

namespace ludyn::test {
namespace {

// The exact coverage, summed over the binomial distribution.
TEST(Intervals, CoverAProportionAtEverySizeAndRate) {
  for (const int total : {1, 2, 5, 10, 30, 100, 1000}) {
    for (const double rate : {0.0005, 0.003, 0.02, 0.1, 0.3, 0.5, 0.9, 0.996}) {
      double coverage = 0;
      for (int count = 0; count <= total; ++count) {
        const Estimate interval = estimate_proportion(count, total);
        ASSERT_TRUE(interval.low >= 0 && interval.high <= 1);
        if (interval.low <= rate && rate <= interval.high)
          coverage += pdf(boost::math::binomial(total, rate), count);
      }
      EXPECT_GE(coverage, 0.95) << total << ' ' << rate;
    }
  }
}

TEST(Intervals, CoverASkewedMeanWithinItsRange) {
  constexpr int kSeedCount = 1000;
  std::mt19937_64 engine(1);
  const auto expect_coverage = [&](const auto& draw, double mean, const ValueRange& range) {
    for (const int size : {5, 10, 30, 100, 300}) {
      int miss_count = 0;
      for (int seed = 0; seed < kSeedCount; ++seed) {
        math::Summary sample;
        for (int k = 0; k < size; ++k) sample = merge(sample, math::summarize_value(draw()));
        const Estimate interval = estimate_mean(sample, range);
        ASSERT_FALSE(interval.low < range.low || interval.high > range.high);
        miss_count += interval.low > mean || interval.high < mean ? 1 : 0;
      }
      EXPECT_LE(miss_count, 0.07 * kSeedCount) << size << " values with mean " << mean;
    }
  };
  std::uniform_real_distribution uniform;
  std::lognormal_distribution lognormal(0.0, 1.0);
  expect_coverage([&] { return uniform(engine) < 0.02 ? 0 : 1 - 0.01 * uniform(engine); },
                  0.98 * 0.995, kUnitRange);
  expect_coverage([&] { return std::pow(uniform(engine), 20); }, 1.0 / 21, {0, 1});
  expect_coverage([&] { return lognormal(engine); }, std::exp(0.5), kNonNegative);
}

TEST(Intervals, SmallOrConstantSampleCannotBoundAnUnboundedMean) {
  for (const math::Summary sample :
       {math::Summary{5, 10, 3, 1, 3}, math::Summary{50, 100, 0, 2, 2}}) {
    const Estimate interval = estimate_mean(sample, {});
    EXPECT_EQ(interval.estimate, 2);
    EXPECT_TRUE(std::isnan(interval.low) && std::isnan(interval.high));
  }
}

// The classical ranks for the median of 100 values.
TEST(Intervals, QuantileRanksAreBinomial) {
  EXPECT_THAT(bound_quantile_ranks(0.5, 100), testing::FieldsAre(40, 61));
  EXPECT_EQ(bound_quantile_ranks(0.95, 30).high, 31);
}

}  // namespace
}  // namespace ludyn::test
