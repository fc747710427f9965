// Third-party games, which are not in this repository. LUDYN_PUBLIC_GAMES names their directory,
// whose README.md has a row "| FILE | SHAPE | PURE EQUILIBRIA |" for each.
#include <cstdlib>
#include <sstream>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

bool is_equilibrium(const Game& game, std::size_t profile) {
  for (int i = 0; i < game.players(); ++i) {
    const std::size_t base_profile = profile - game.action_in(profile, i) * game.stride(i);
    for (int action = 0; action < game.actions(i); ++action) {
      if (game.payoffs(i)[base_profile + action * game.stride(i)] > game.payoffs(i)[profile])
        return false;
    }
  }
  return true;
}

int count_pure_equilibria(const Game& game) {
  int count = 0;
  for (std::size_t p = 0; p < game.profiles(); ++p) count += is_equilibrium(game, p) ? 1 : 0;
  return count;
}

TEST(PublicGames, HaveTheListedShapesAndPureEquilibria) {
  const char* variable = std::getenv("LUDYN_PUBLIC_GAMES");
  if (variable == nullptr || *variable == '\0') GTEST_SKIP() << "LUDYN_PUBLIC_GAMES is not set";
  const std::filesystem::path directory = variable;

  int checked_count = 0;
  std::istringstream readme(read_whole_file(directory / "README.md"));
  for (std::string line; std::getline(readme, line);) {
    std::ranges::replace(line, '|', ' ');
    std::istringstream row(line);
    std::string file;
    std::string shape;
    int expected_count = 0;
    if (!(row >> file >> shape >> expected_count) || !file.ends_with(".nfg")) continue;
    const Game game = read_game(directory / file);
    EXPECT_EQ(format_shape(game.shape()), shape) << file;
    EXPECT_EQ(count_pure_equilibria(game), expected_count) << file;
    ++checked_count;
  }
  EXPECT_EQ(checked_count, 47) << "games listed in " << directory / "README.md";
}

}  // namespace
}  // namespace ludyn::test
