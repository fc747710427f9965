#include <nlohmann/json.hpp>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;

TEST(JsonGame, ReadsPayoffsAndNames) {
  const Game game = read_game_from_bytes("game.json", R"({
    "title": "t", "players": ["a", "b"], "actions": [["U"], ["007", 2]], "note": "ignored",
    "payoffs": [[[1, "-1/3"]], [[2.5e1, 1267650600228229401496703205377]]]})");
  EXPECT_EQ(game.shape(), (Shape{1, 2}));
  EXPECT_THAT(game.payoffs(), ElementsAre(1, -1.0 / 3, 25, 0x1p100));
  EXPECT_EQ(game.names(), (Names{"t", {"a", "b"}, {{"U"}, {"007", "2"}}}));
}

TEST(JsonGame, AcceptsATopLevelPayoffList) {
  EXPECT_THAT(read_game_from_bytes("game.json", "[[[1], [2]], [[3], [4]]]").payoffs(),
              ElementsAre(1, 2, 3, 4));
}

TEST(JsonGame, IgnoresNestedKeys) {
  const Game game =
      read_game_from_bytes("game.json", R"({"note": [{"payoffs": [[9]], "title": {}}, [8]],
    "payoffs": [[1, 2]], "more": {"players": ["x"]}, "title": "t"})");
  EXPECT_THAT(game.payoffs(), ElementsAre(1, 2));
  EXPECT_EQ(game.names(), (Names{"t", {"Player 1"}, {{"1", "2"}}}));
}

TEST(JsonGame, WritesNamesAsStrings) {
  const auto document =
      nlohmann::json::parse(write_game_to_bytes("game.json", Game({2, 1}, {1, 2, 3, 4})));
  EXPECT_EQ(document, nlohmann::json::parse(R"({"title": "", "players": ["Player 1", "Player 2"],
    "actions": [["1", "2"], ["1"]], "payoffs": [[[1], [2]], [[3], [4]]]})"));
}

TEST(JsonGame, ErrorsReportCauseAndPosition) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"[[1,\n NaN]]", "line 2, column 2"},
      {"[[1e999]]", "1e999"},
      {R"({"A": [[1]]})", "no list \"payoffs\""},
      {R"({"payoffs": [[1]], "payoffs": [[2]]})", "given twice"},
      {"[[1, 2], [3, 4]]", "[A, B]"},
      {"[[]]", "requires at least one action"},
      {"[[[1, 2]], [[3]]]", "payoffs[1][0]: found a list of 1"},
      {"[[[1, 2]], [3]]", "payoffs[1][0]: found '3', where the first entry is a list of 2"},
      {R"([[1, {"a": [2]}]])", "payoffs[0][1]: found an object"},
      {R"({"payoffs": {"a": [[1]]}})", "no list \"payoffs\""},
      {R"({"payoffs": [[1]], "players": ["b\u0000"]})", R"(players: 'b\x00' contains \u0000)"},
      {"[[1, null]]", "payoffs[0][1]: found 'null'"},
      {"[[1, [2]]]", "payoffs[0][1]: found a list of 1"},
      {R"([[1, "1,5"]])", "payoffs[0][1]: '1,5' is not a number"},
      {R"({"payoffs": [[1]], "players": ["a", "b"]})", "players: found a list of 2"},
      {R"({"payoffs": [[1]], "actions": [["a"], ["b"]]})", "actions: found a list of 2"},
      {R"({"payoffs": [[1]], "actions": [[{}]]})", "actions[0]: found an object"},
      {std::string(50000, '[') + std::string(50000, ']'), "shape"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(make_read_call("game.json", text), throws_input_error("game.json", message));
  }
}

}  // namespace
}  // namespace ludyn::test
