#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <random>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

/// Returns a finite double, which is an edge case with probability about 1/4.
double make_random_payoff(std::mt19937_64& random) {
  using Limits = std::numeric_limits<double>;
  const std::vector<double> edge_cases = {
      0.30000000000000004, -0.0, 1e22, 1e23, 0x1p63, 0x1p64, Limits::max(), Limits::min(),
      Limits::denorm_min()};
  const auto value = std::bit_cast<double>(random());
  return std::isfinite(value) && random() % 4 != 0 ? value
                                                   : edge_cases[random() % edge_cases.size()];
}

std::string make_random_name(std::mt19937_64& random) {
  const std::vector<std::string> fragments = {"\"", "\\", "{", "}", ",", " ", "\n", "1", "é", "🎲"};
  std::string name;
  for (auto length = random() % 5; length > 0; --length)
    name += fragments[random() % fragments.size()];
  return name;
}

Game make_random_game(std::mt19937_64& random) {
  Shape shape(1 + random() % 4);
  Names names = {make_random_name(random), {}, {}};
  for (int& action_count : shape) {
    action_count = 1 + static_cast<int>(random() % 4);
    names.players.push_back(make_random_name(random));
    for (auto& name : names.actions.emplace_back(action_count)) name = make_random_name(random);
  }
  std::vector<double> payoffs(count_profiles(shape) * shape.size());
  for (double& payoff : payoffs) payoff = make_random_payoff(random);
  return {shape, payoffs, names};
}

class RoundTrip : public testing::TestWithParam<std::string> {
 protected:
  const std::string name = "game." + GetParam();
};

TEST_P(RoundTrip, PreservesPayoffBitsAndNames) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 40; ++trial) {
    const Game game = make_random_game(random);
    const Game copy = read_game_from_bytes(name, write_game_to_bytes(name, game));
    EXPECT_EQ(copy.shape(), game.shape());
    EXPECT_EQ(to_bit_patterns(copy.payoffs()), to_bit_patterns(game.payoffs()));
    Names expected = GetParam() == "npy" ? Names{} : game.names();
    if (GetParam() == "nfg") expected.actions.clear();
    expected = Game(game.shape(), game.payoffs(), expected).names();
    EXPECT_EQ(copy.names().actions, expected.actions);
    if (GetParam() == "nfg") {
      // Name normalization is idempotent.
      EXPECT_EQ(read_game_from_bytes(name, write_game_to_bytes(name, copy)).names(), copy.names());
      continue;
    }
    EXPECT_EQ(copy.names().players, expected.players);
    if (GetParam() != "npy") {
      EXPECT_EQ(copy.names().title, expected.title);
    }
  }
}

TEST_P(RoundTrip, CorruptInputYieldsValidUtf8NamesOrErrors) {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 20; ++trial) {
    const std::string original = write_game_to_bytes(name, make_random_game(random));
    for (int mutation = 0; mutation < 20; ++mutation) {
      std::string bytes = original;
      bytes[random() % bytes.size()] = static_cast<char>(random());
      if (mutation % 4 == 0) bytes.resize(random() % bytes.size());
      nlohmann::json text;
      try {
        const Names names = read_game_from_bytes(name, bytes).names();
        text = {names.title, names.players, names.actions};
      } catch (const InputError& error) {
        text = error.what();
      }
      EXPECT_NO_THROW(text.dump());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, RoundTrip, testing::Values("nfg", "npy", "npz", "json"),
                         [](const auto& format) { return format.param; });

TEST(GameFiles, ExtensionIsCaseInsensitive) {
  const Game game({2}, {3, 47});
  EXPECT_EQ(read_game_from_bytes("a.Nfg", write_game_to_bytes("b.NFG", game)).payoffs(),
            game.payoffs());
}

TEST(GameFiles, UnknownExtensionErrorListsSupportedExtensions) {
  EXPECT_THAT(make_read_call("game.xlsx", "x"),
              throws_input_error("game.xlsx", "'.xlsx'", ".nfg, .npy"));
  EXPECT_THAT(make_read_call("game", "x"), throws_input_error("without an extension"));
  EXPECT_THAT([] { write_game_to_bytes("game.csv", Game({1}, {0})); },
              throws_input_error("not written"));
  EXPECT_THAT([] { check_game_writable(Game({1}, {0}), TempDirectory() / "game.txt"); },
              throws_input_error(".json"));
}

TEST(GameFiles, ReportsUnreadableFiles) {
  const TempDirectory directory;
  std::filesystem::create_directory(directory / "game.nfg");
  EXPECT_THAT([&] { read_game(directory / "game.nfg"); }, throws_input_error("is a directory"));
  EXPECT_THAT([&] { read_game(directory / "no.npz"); },
              throws_input_error("no.npz", "No such file"));
  EXPECT_THAT(make_read_call("game.json", ""), throws_input_error("empty"));
  EXPECT_THAT(make_read_call("game.nfg", {'N', 0, 'F', 0}), throws_input_error("UTF-8"));
}

TEST(GameFiles, RejectsWritingInvalidUtf8Names) {
  const Game game({1}, {0}, {"caf\xE9", {}, {}});
  EXPECT_THAT([&] { write_game_to_bytes("game.json", game); },
              throws_input_error("'caf...'", "UTF-8"));
}

}  // namespace
}  // namespace ludyn::test
