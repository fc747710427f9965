// Unit tests of the formulas, whose working-precision error a full run would hide.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "cpu/pack.hpp"
#include "ludyn/math/core/philox.hpp"
#include "ludyn/math/core/root.hpp"
#include "ludyn/math/game/choice.hpp"
#include "ludyn/math/game/shape.hpp"
#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

template <int Kind, class Real>
std::vector<double> apply_choice_map(double q, std::vector<Real> y, Real level = 0) {
  std::vector<Real> x(y.size());
  std::vector<Real> scratch(2 * y.size());
  const auto action_count = static_cast<int>(y.size());
  const math::RegularizerParams<Real> regularizer{
      static_cast<Real>(q - 1),
      static_cast<Real>(math::compute_solver_tolerance<Real>(q, action_count)),
      static_cast<int>(std::lround(1 / std::abs(q - 1)))};
  math::apply_choice_map<math::SingleThreadGroup>(math::Fixed<Kind>{}, regularizer, action_count, y,
                                                  x.data(), level,
                                                  math::Arena<Real, Real*>(scratch.data()));
  return {x.begin(), x.end()};
}

TEST(ChoiceMap, ProjectionIsExactForLargeScores) {
  EXPECT_THAT((apply_choice_map<math::kEuclidean, float>(2, {1e8F, 1e8F, 1e8F - 64})),
              testing::ElementsAre(0.5, 0.5, 0));
}

TEST(ChoiceMap, TsallisTendsToEntropy) {
  const std::vector<double> y{0, std::log(2), std::log(3)};
  const std::vector<double> x{1.0 / 6, 1.0 / 3, 1.0 / 2};
  for (const double q : {1 - 1e-6, 1 + 1e-6}) {
    EXPECT_THAT((apply_choice_map<math::kTsallis, double>(q, y)), is_near(x, 1e-5));
    EXPECT_THAT((apply_choice_map<math::kTsallis, float>(q, {y.begin(), y.end()})),
                is_near(x, 1e-5));
  }
}

TEST(ChoiceMap, InvertsTheGradientOfTheRegularizer) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const double q = std::uniform_real_distribution(0.0, 2.0)(random);
    std::vector<double> x(1 + random() % 40);
    for (double& p : x) p = std::exp(std::uniform_real_distribution(-12.0, 0.0)(random));
    const double sum = std::accumulate(x.begin(), x.end(), 0.0);
    std::vector<double> y;
    y.reserve(x.size());
    for (double& p : x) y.push_back(std::pow(p /= sum, q - 1) / (q - 1) + 3);
    ASSERT_THAT((apply_choice_map<math::kTsallis, double>(q, y)), is_near(x, 1e-11)) << "q = " << q;
  }
}

// Warm-starts from any level that a previous solve can produce, for widely spread probabilities.
template <int Kind, class Real>
void expect_warm_starts_to_converge(double q) {
  std::mt19937_64 random(2);
  const auto uniform = [&](double from, double to) {
    return std::uniform_real_distribution(from, to)(random);
  };
  const double k = q - 1;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<double> x(2 + random() % (trial % 4 == 0 ? 300 : 14));
    const double spread = uniform(0, 12);
    for (double& p : x) p = std::exp(-spread * uniform(0, 1));
    x[0] *= std::exp(uniform(0, 5));
    const double sum = std::accumulate(x.begin(), x.end(), 0.0);
    for (double& p : x) p /= sum;
    const double leader = std::pow(std::ranges::max(x), k);
    std::vector<Real> y;
    y.reserve(x.size());
    for (const double p : x) y.push_back(static_cast<Real>((std::pow(p, k) - leader) / k));
    const double previous_leader = std::pow(static_cast<double>(x.size()), -uniform(0, 1));
    const auto level = static_cast<Real>((1 - std::pow(previous_leader, k)) / k);
    ASSERT_THAT((apply_choice_map<Kind, Real>(q, y, level)),
                is_near(x, 16 * math::kEpsilon<Real> * std::sqrt(x.size())))
        << "q = " << q << ", trial " << trial;
  }
}

template <class Real>
class WarmChoiceMap : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(WarmChoiceMap, Reals);

TYPED_TEST(WarmChoiceMap, ConvergesToRoundingError) {
  expect_warm_starts_to_converge<math::kLogBarrier, TypeParam>(0);
  expect_warm_starts_to_converge<math::kEuclidean, TypeParam>(2);
  for (const double q : {0.5, 0.8})
    expect_warm_starts_to_converge<math::kNegativePower, TypeParam>(q);
  for (const double q : {1.5, 1.25})
    expect_warm_starts_to_converge<math::kPositivePower, TypeParam>(q);
  for (const double q : {0.1, 0.7, 1.4, 1.6, 1.95})
    expect_warm_starts_to_converge<math::kTsallis, TypeParam>(q);
}

// On the support, y_a = 2 sqrt(x_a) + c. Any lower score than c has probability 0.
TYPED_TEST(WarmChoiceMap, RankingFindsTheSupportOfTheQuadraticMap) {
  std::mt19937_64 random(3);
  std::uniform_real_distribution uniform(0.0, 1.0);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<double> x(1 + random() % math::kMaxRankedActions);
    for (double& p : x) p = random() % 2 == 0 ? 0 : std::pow(uniform(random), 4);
    x[random() % x.size()] += 0.1;
    const double sum = std::accumulate(x.begin(), x.end(), 0.0);
    std::vector<TypeParam> y;
    y.reserve(x.size());
    for (double& p : x) {
      const double excluded_score = random() % 4 == 0 ? -math::infinity() : -uniform(random) - 1e-4;
      y.push_back(static_cast<TypeParam>(p > 0 ? 2 * std::sqrt(p /= sum) : excluded_score));
    }
    const std::vector<double> actual = apply_choice_map<math::kPositivePower, TypeParam>(1.5, y);
    ASSERT_THAT(actual, is_near(x, 4 * math::kEpsilon<TypeParam>)) << "trial " << trial;
    for (std::size_t a = 0; a < x.size(); ++a) ASSERT_TRUE(x[a] > 0 || actual[a] == 0) << trial;
  }
}

TYPED_TEST(WarmChoiceMap, HasSmallRelativeErrorForTwoActions) {
  const auto expect_probability = [](auto kind, double q, double probability) {
    const auto score_gap = static_cast<TypeParam>(
        (std::pow(probability, q - 1) - std::pow(1 - probability, q - 1)) / (1 - q));
    EXPECT_NEAR((apply_choice_map<decltype(kind){}, TypeParam>(q, {-score_gap, 0})[0]), probability,
                8 * math::kEpsilon<TypeParam> * probability)
        << q;
  };
  for (const double probability : {0.5, 0.3, 1e-3, 1e-12, 1e-33, 0.0}) {
    expect_probability(math::Fixed<math::kLogBarrier>{}, 0, probability);
    expect_probability(math::Fixed<math::kNegativePower>{}, 0.5, probability);
  }
  for (const double probability : {0.5, 0.3, 0.0})
    expect_probability(math::Fixed<math::kPositivePower>{}, 1.5, probability);
}

template <class Real>
class PackExp2 : public testing::Test {};
TYPED_TEST_SUITE(PackExp2, Reals);

TYPED_TEST(PackExp2, HasRelativeErrorBelowTwoEpsilon) {
  using Pack = cpu::Pack<TypeParam, 1>;
  const auto first_lane = [](double x) {
    TypeParam lanes[Pack::kLanes];
    exp2(Pack(x)).store(lanes);
    return lanes[0];
  };
  for (int k = -20000; k < 10000; ++k) {
    const auto x = static_cast<TypeParam>(k * 0.00501);
    const long double exact = std::exp2(static_cast<long double>(x));
    ASSERT_LE(std::abs(first_lane(x) / exact - 1), 2 * math::kEpsilon<TypeParam>) << x;
  }
  EXPECT_EQ(first_lane(0), 1);
  EXPECT_EQ(first_lane(-5000), 0);
  EXPECT_EQ(first_lane(-HUGE_VAL), 0);
}

TYPED_TEST(PackExp2, Log2HasRelativeErrorBelowThreeEpsilon) {
  using Pack = cpu::Pack<TypeParam, 1>;
  const auto first_lane = [](const Pack& pack) {
    TypeParam lanes[Pack::kLanes];
    pack.store(lanes);
    return lanes[0];
  };
  for (int k = -9000; k < 9000; k += 2) {
    const auto x = static_cast<TypeParam>(std::exp((k + 1) * 0.004));
    const long double exact = std::log2(static_cast<long double>(x));
    ASSERT_LE(std::abs(first_lane(log2(Pack(x))) / exact - 1), 3 * math::kEpsilon<TypeParam>) << x;
    const TypeParam t = k % 4 == 0 || x >= 1 ? x : -x;
    const long double shifted =
        std::log1p(static_cast<long double>(t)) / std::numbers::ln2_v<long double>;
    ASSERT_LE(std::abs(first_lane(log2_1p(Pack(t))) / shifted - 1), 3 * math::kEpsilon<TypeParam>)
        << t;
  }
  EXPECT_EQ(first_lane(log2_1p(Pack(-1))), -HUGE_VAL);
  EXPECT_EQ(first_lane(log2_1p(Pack(HUGE_VAL))), HUGE_VAL);
}

// The known answers that the generator's authors publish with Random123.
TEST(Philox, MatchesTheKnownAnswerVectors) {
  const auto words = [](const auto& b) {
    return std::vector{b.w0.bits, b.w1.bits, b.w2.bits, b.w3.bits};
  };
  EXPECT_THAT(words(math::philox<math::Word>({}, {}, {})),
              testing::ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
  EXPECT_THAT(
      words(math::philox<math::Word>({{0x243f6a88}, {0x85a308d3}, {0x13198a2e}, {0x03707344}},
                                     {0xa4093822}, {0x299f31d0})),
      testing::ElementsAre(0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1));
}

TEST(FindRoot, ConvergesWhereFalsePositionStalls) {
  const auto f = [](double x) { return std::pow(x, 10) - 0.5; };
  EXPECT_NEAR(math::find_root(f, 0.0, f(0), 1.3, f(1.3), true), std::pow(0.5, 0.1), 1e-7);
  const auto near_double_root = [](double x) { return x * x - 1e-6; };
  EXPECT_NEAR(
      math::find_root(near_double_root, -1.0, near_double_root(-1), 0.0, near_double_root(0), true),
      -1e-3, 1e-7);
}

}  // namespace
}  // namespace ludyn::test
