#include <gmock/gmock.h>

#include <random>

#include "ludyn/analysis.hpp"
#include "ludyn/catalogue.hpp"
#include "support/matchers.hpp"

namespace ludyn {
namespace {

using PayoffTable = std::vector<std::vector<double>>;

Game make_bimatrix(const PayoffTable& row, const PayoffTable& column) {
  return {{static_cast<int>(row.size()), static_cast<int>(row[0].size())},
          flatten({flatten(row), flatten(column)})};
}

Game make_zero_sum(const PayoffTable& row) {
  PayoffTable column = row;
  for (auto& line : column) std::ranges::transform(line, line.begin(), std::negate{});
  return make_bimatrix(row, column);
}

template <class Entry>
PayoffTable make_table(int row_count, int column_count, Entry entry) {
  PayoffTable table(row_count, std::vector<double>(column_count));
  for (int i = 0; i < row_count; ++i) {
    for (int j = 0; j < column_count; ++j) table[i][j] = entry(i, j);
  }
  return table;
}

double compute_nash_gap(const Game& game, const Profile& x) {
  const Profile v = compute_payoff_vectors(game, x);
  double gap = 0;
  for (int i = 0; i < 2; ++i) {
    gap = std::max(gap, std::ranges::max(v[i]) -
                            std::inner_product(v[i].begin(), v[i].end(), x[i].begin(), 0.0));
  }
  return gap;
}

auto is_equilibrium_at(const std::vector<double>& point, bool is_isolated) {
  return testing::AllOf(
      testing::ResultOf([](const Equilibrium& e) { return flatten(e.strategies); },
                        test::is_near(point, 1e-12)),
      testing::Field(&Equilibrium::is_isolated, is_isolated));
}

// Against rock-paper-scissors among the first three actions, the others lose at least 1/3.
TEST(BimatrixEquilibria, TournamentHasUniqueEquilibrium) {
  const Game game = make_zero_sum({{0, 1, -1, 1, -1, 1},
                                   {-1, 0, 1, 1, 1, -1},
                                   {1, -1, 0, 1, 1, 1},
                                   {-1, -1, -1, 0, 1, 1},
                                   {1, -1, -1, -1, 0, 1},
                                   {-1, 1, -1, -1, -1, 0}});
  const double p = 1.0 / 3;
  EXPECT_THAT(search_equilibria(game),
              testing::ElementsAre(is_equilibrium_at({p, p, p, 0, 0, 0, p, p, p, 0, 0, 0}, true)));
}

// The rows tie against the first column, which is best while 2 (1 - p) >= 3 p.
TEST(BimatrixEquilibria, ListsExtremePointsOfContinuum) {
  AnalyzeOptions options;
  options.search_equilibria = true;
  const Analysis analysis = analyze(make_bimatrix({{1, 0}, {1, 2}}, {{0, 3}, {2, 0}}), options);
  EXPECT_THAT(*analysis.found_equilibria,
              testing::ElementsAre(is_equilibrium_at({0.4, 0.6, 1, 0}, false),
                                   is_equilibrium_at({0, 1, 1, 0}, false)));
  EXPECT_TRUE(analysis.are_equilibria_complete);
  EXPECT_THAT(to_text(analysis), testing::HasSubstr("2 extreme points (0.4, 0.6), (1, 0)"));
}

// Entry deterrence: staying out is best while the incumbent fights with probability >= 1/2.
TEST(BimatrixEquilibria, NumbersComponents) {
  const auto actual = search_equilibria(make_bimatrix({{1, -1}, {0, 0}}, {{1, -1}, {2, 2}}));
  ASSERT_THAT(actual, testing::ElementsAre(is_equilibrium_at({1, 0, 1, 0}, true),
                                           is_equilibrium_at({0, 1, 0.5, 0.5}, false),
                                           is_equilibrium_at({0, 1, 0, 1}, false)));
  EXPECT_THAT((std::vector{actual[0].component, actual[1].component, actual[2].component}),
              testing::ElementsAre(0, 1, 1));
}

// Every nonempty set of actions is the support of one equilibrium.
TEST(BimatrixEquilibria, CoordinationHasOneEquilibriumPerSupport) {
  const auto identity = make_table(12, 12, std::equal_to{});
  const auto actual = search_equilibria(make_bimatrix(identity, identity));
  EXPECT_EQ(actual.size(), 4095U);
  EXPECT_TRUE(std::ranges::all_of(actual, &Equilibrium::is_isolated));
}

TEST(BimatrixEquilibria, RandomGamesHaveOddEquilibriumCount) {
  for (const char* name : {"random:15x15", "random:3x400", "random:9x7", "random:1x5"}) {
    const Game game = *named_game(name, 3);
    const auto actual = search_equilibria(game);
    EXPECT_EQ(actual.size() % 2, 1U) << name;
    for (const Equilibrium& e : actual) EXPECT_LT(compute_nash_gap(game, e.strategies), 1e-12);
  }
}

// A large penalty must not turn differences among the other payoffs into ties.
TEST(BimatrixEquilibria, LargePenaltyCreatesNoTies) {
  const auto actual =
      search_equilibria(make_bimatrix({{0.3, 0, 0}, {0, 0.2, 0}, {-1e12, -1e12, -1e12}},
                                      {{0.2, 0, -1e12}, {0, 0.3, -1e12}, {0, 0, -1e12}}));
  EXPECT_THAT(actual, testing::ElementsAre(is_equilibrium_at({1, 0, 0, 1, 0, 0}, true),
                                           is_equilibrium_at({0.6, 0.4, 0, 0.4, 0.6, 0}, true),
                                           is_equilibrium_at({0, 1, 0, 0, 1, 0}, true)));
}

// The player with more actions has a segment of equilibrium strategies.
TEST(BimatrixEquilibria, RoundingPreservesContinuum) {
  for (int seed = 0; seed < 50; ++seed) {
    for (const char* name : {"harmonic:2x3", "weighted-harmonic:5x4", "harmonic:20x21"}) {
      const auto actual = search_equilibria(*named_game(name, seed));
      ASSERT_EQ(actual.size(), 2U) << name << seed;
      EXPECT_FALSE(actual[0].is_isolated);
    }
  }
}

TEST(BimatrixEquilibria, AffineTransformPreservesTies) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 100; ++trial) {
    const auto draw = [&](int, int) { return random() % 3; };
    const Game game = make_bimatrix(make_table(5, 6, draw), make_table(5, 6, draw));
    std::vector<double> payoffs = game.payoffs();
    for (double& payoff : payoffs) payoff = 0.1 * payoff + 0.7;
    std::vector<testing::Matcher<Equilibrium>> expected;
    for (const Equilibrium& e : search_equilibria(game))
      expected.push_back(is_equilibrium_at(flatten(e.strategies), e.is_isolated));
    EXPECT_THAT(search_equilibria(Game(game.shape(), payoffs)),
                testing::UnorderedElementsAreArray(expected));
  }
}

// Dominated actions change no equilibrium, and make the game too large to enumerate.
TEST(BimatrixEquilibria, LinearProgrammingAgreesWithEnumeration) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 100; ++trial) {
    const auto small = make_table(5, 5, [&](int, int) { return random() % 3; });
    const double penalty = trial % 2 == 0 ? 1 : 1e9;
    const auto padded = make_table(25, 25, [&](int i, int j) {
      return small[i % 5][j % 5] - (i >= 5 ? penalty : 0) + (j >= 5 ? penalty : 0);
    });
    std::vector<testing::Matcher<Equilibrium>> expected;
    for (Equilibrium& e : search_equilibria(make_zero_sum(small))) {
      for (auto& strategy : e.strategies) strategy.resize(25);
      expected.push_back(is_equilibrium_at(flatten(e.strategies), e.is_isolated));
    }
    EXPECT_THAT(search_equilibria(make_zero_sum(padded)),
                testing::UnorderedElementsAreArray(expected));
  }
}

// For a diagonal matrix d, each player's probabilities are proportional to 1 / d_i.
TEST(BimatrixEquilibria, SolvesLargeConstantSumGameInUnequalUnits) {
  const auto row = make_table(80, 80, [](int i, int j) { return i == j ? i + 1 : 0; });
  const auto column = make_table(80, 80, [&](int i, int j) { return 7 - 0.3 * row[i][j]; });
  std::vector<double> x(80);
  for (int i = 0; i < 80; ++i) x[i] = 1.0 / (i + 1);
  const double sum = std::reduce(x.begin(), x.end());
  for (double& probability : x) probability /= sum;
  EXPECT_THAT(search_equilibria(make_bimatrix(row, column)),
              testing::ElementsAre(is_equilibrium_at(flatten({x, x}), true)));
}

// Matching pennies with 16 actions and four copies of each column has 4^16 extreme equilibria.
TEST(BimatrixEquilibria, ReportsIncompleteList) {
  const Game game = make_zero_sum(make_table(16, 64, [](int i, int j) { return i == j / 4; }));
  const EquilibriumSet actual = find_equilibria(game);
  EXPECT_FALSE(actual.is_complete);
  ASSERT_GE(actual.equilibria.size(), 2U);
  for (const Equilibrium& e : actual.equilibria) {
    EXPECT_FALSE(e.is_isolated);
    EXPECT_LT(compute_nash_gap(game, e.strategies), 1e-12);
  }
}

TEST(BimatrixEquilibria, ThrowsWhenInterrupted) {
  const std::atomic<bool> stop = true;
  for (const char* name : {"random:15x15", "zero-sum:50x50"})
    EXPECT_THROW(find_equilibria(*named_game(name), &stop), Interrupted);
}

}  // namespace
}  // namespace ludyn
