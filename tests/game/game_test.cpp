#include "ludyn/game.hpp"

#include <cmath>

#include "support/matchers.hpp"

namespace ludyn::test {
namespace {

TEST(Game, LastPlayersActionVariesFastest) {
  const Game game({2, 3, 4}, std::vector<double>(72));
  EXPECT_EQ(game.profiles(), 24U);
  EXPECT_EQ(game.total_actions(), 9);
  const std::size_t profile = 1 * 12 + 2 * 4 + 3;
  for (int i = 0; i < 3; ++i) EXPECT_EQ(game.action_in(profile, i), i + 1);
}

TEST(Game, FillsInMissingNames) {
  const Game game({2, 1}, {0, 0, 0, 0}, {"t", {"Row", ""}, {{"", "Down"}}});
  EXPECT_EQ(game.names(), (Names{"t", {"Row", "Player 2"}, {{"1", "Down"}, {"1"}}}));
}

TEST(Game, RejectsInvalidShapesAndPayoffs) {
  EXPECT_THAT([] { Game({2, 2}, {1, 2, 3}); }, throws_input_error("8 payoffs", "3"));
  EXPECT_THAT([] { Game({1, 1}, {1, NAN}); }, throws_input_error("player 2", "finite"));
  EXPECT_THAT([] { Game({2, 0}, {}); }, throws_input_error("2x0"));
  EXPECT_THAT([] { Game({}, {}); }, throws_input_error("players"));
  EXPECT_THAT([] { count_profiles(Shape(40, 1 << 30)); }, throws_input_error("full tables"));
}

TEST(Strategies, MustLieOnTheSimplex) {
  const auto check = [](const Profile& x) { return [x] { validate_strategies(x, {2}, "x"); }; };
  EXPECT_THAT(check({{0.7, 0.7}}), throws_input_error("sum to 1.4"));
  EXPECT_THAT(check({{1.5, -0.5}}), throws_input_error("-0.5"));
  EXPECT_THAT(check({{NAN, 1}}), throws_input_error("nan"));
  EXPECT_THAT(check({{0.5, 0.5}, {1}}), throws_input_error("2x1"));
}

TEST(Strategies, AreNormalizedToSumToOne) {
  EXPECT_THAT(validate_strategies({{0.333333, 0.333333, 0.333333}}, {3}, "x")[0],
              is_near({1.0 / 3, 1.0 / 3, 1.0 / 3}, 1e-15));
}

}  // namespace
}  // namespace ludyn::test
