#include <gmock/gmock.h>

#include "ludyn/analysis.hpp"
#include "ludyn/catalogue.hpp"
#include "ludyn/error.hpp"

namespace ludyn {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

std::vector<std::vector<double>> find_equilibrium_points(const Game& game) {
  std::vector<std::vector<double>> points;
  for (const Equilibrium& actual : search_equilibria(game))
    points.push_back(flatten(actual.strategies));
  return points;
}

auto is_near_point(const std::vector<double>& x) { return Pointwise(DoubleNear(1e-7), x); }

TEST(SearchEquilibria, SolvesBattleOfTheSexesAtAnyScale) {
  for (const auto& [unit, offset] : {std::pair{1.0, 0.0}, {1e-30, 0.0}, {1.0, 1e9}}) {
    std::vector<double> payoffs{3, 0, 0, 2, 2, 0, 0, 3};
    for (double& u : payoffs) u = unit * u + offset;
    EXPECT_THAT(
        find_equilibrium_points(Game({2, 2}, payoffs)),
        testing::UnorderedElementsAre(is_near_point({1, 0, 1, 0}), is_near_point({0, 1, 0, 1}),
                                      is_near_point({0.6, 0.4, 0.4, 0.6})));
  }
}

// Each player's gain is zero where the others' probabilities multiply to 1/4, so all are 1/2.
TEST(SearchEquilibria, SolvesNonlinearIndifferenceEquations) {
  std::vector<double> payoffs(24);
  for (int i = 0; i < 3; ++i) {
    for (int p = 0; p < 8; ++p) payoffs[8 * i + p] = (p >> (2 - i) & 1) == 0 ? 0 : p == 7 ? 3 : -1;
  }
  EXPECT_THAT(find_equilibrium_points(Game({2, 2, 2}, payoffs)),
              testing::UnorderedElementsAre(is_near_point({1, 0, 1, 0, 1, 0}),
                                            is_near_point({0, 1, 0, 1, 0, 1}),
                                            is_near_point(std::vector(6, 0.5))));
}

// Player 1 is indifferent, player 2 has a dominant action, and player 3 matches player 1. The
// equilibria form one path of three segments.
TEST(SearchEquilibria, ThreePlayerContinuumEndpointsAreNotIsolated) {
  const Game game(
      {2, 2, 2},
      flatten({{0, 0, 0, 0, 0, 0, 0, 0}, {1, 1, 0, 0, 1, 1, 0, 0}, {1, 0, 1, 0, 0, 1, 0, 1}}));
  EXPECT_THAT(find_equilibrium_points(game),
              testing::IsSupersetOf({is_near_point({1, 0, 1, 0, 1, 0}),
                                     is_near_point({0.5, 0.5, 1, 0, 1, 0}),
                                     is_near_point({0, 1, 1, 0, 0, 1})}));
  for (const Equilibrium& actual : search_equilibria(game)) EXPECT_FALSE(actual.is_isolated);
}

// Players 1 and 2 get 1 if both play their first action, and otherwise 0. Their second actions are
// an equilibrium with ties, which any weight on a first action breaks.
TEST(SearchEquilibria, TieDoesNotImplyContinuum) {
  const std::vector<Equilibrium> actual =
      search_equilibria(Game({2, 2, 1}, {1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0}));
  ASSERT_EQ(actual.size(), 2U);
  for (const Equilibrium& equilibrium : actual) EXPECT_TRUE(equilibrium.is_isolated);
}

// The rows tie against column 1, which is a best response only to the uniform strategy.
TEST(SearchEquilibria, FindsPointDeterminedByOffSupportConstraints) {
  const Game game({2, 3}, {1, 0, 0, 1, 1, 1, 1, 2, 0, 1, 0, 2});
  EXPECT_THAT(find_equilibrium_points(game),
              testing::UnorderedElementsAre(is_near_point({0, 1, 0, 0, 1}),
                                            is_near_point({0.5, 0.5, 1, 0, 0})));
  for (const Equilibrium& actual : search_equilibria(game)) EXPECT_TRUE(actual.is_isolated);
}

// Wilson (1971): almost every game has an odd number of equilibria.
TEST(SearchEquilibria, RandomGamesHaveOddEquilibriumCount) {
  for (const char* family : {"random:2x2", "random:2x3", "random:3x3", "random:2x2x2"}) {
    for (int index = 0; index < 25; ++index) {
      const Game game = *named_game(family, 6, index);
      const std::vector<Equilibrium> actual = search_equilibria(game);
      EXPECT_EQ(actual.size() % 2, 1U) << family << index;
      for (const Equilibrium& equilibrium : actual)
        EXPECT_THAT(flatten(compute_replicator_field(game, equilibrium.strategies)),
                    testing::Each(DoubleNear(0, 1e-9)));
    }
  }
}

TEST(SearchEquilibria, RejectsOversizedGame) {
  for (const char* name : {"random:4x4x3", "random:20x20", "zero-sum:2x999"})
    EXPECT_THROW(search_equilibria(*named_game(name)), InputError) << name;
}

}  // namespace
}  // namespace ludyn
