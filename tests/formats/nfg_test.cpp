#include <fmt/format.h>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Game read_nfg_text(const std::string& text) { return read_game_from_bytes("game.nfg", text); }
auto make_nfg_read_call(const std::string& text) { return make_read_call("game.nfg", text); }

/// Prepends the signature, title and player names of a two-player game.
std::string add_two_player_header(const std::string& suffix) {
  return R"(NFG 1 R "t" { "a" "b" } )" + suffix;
}

TEST(Nfg, FirstPlayersActionVariesFastest) {
  const Game game =
      read_nfg_text(R"(NFG 1 R "o" { "a" "b" } { 3 2 } 11 0 21 0 31 0 12 0 22 0 32 0)");
  EXPECT_EQ(game.shape(), (Shape{3, 2}));
  EXPECT_THAT(game.payoffs(), ElementsAre(11, 12, 21, 22, 31, 32, 0, 0, 0, 0, 0, 0));
}

TEST(Nfg, PreservesAxisOrderForThreePlayers) {
  std::string text = R"(NFG 1 D "" { "" "" "" } { 2 3 4 })";
  for (int profile = 0; profile < 24; ++profile) {
    for (int i = 0; i < 3; ++i) {
      text += fmt::format(" {}{}{}{}", i, profile % 2, profile / 2 % 3, profile / 6);
    }
  }
  const Game game = read_nfg_text(text);
  for (std::size_t p = 0; p < 24; ++p) {
    for (int i = 0; i < 3; ++i) {
      EXPECT_EQ(game.payoffs(i)[p], 1000 * i + 100 * game.action_in(p, 0) +
                                        10 * game.action_in(p, 1) + game.action_in(p, 2));
    }
  }
}

TEST(Nfg, FinalNewlineIsOptional) {
  EXPECT_THAT(read_nfg_text(R"(NFG 1 R "e" { "a" } { 2 } 3 47)").payoffs(), ElementsAre(3, 47));
}

TEST(Nfg, ReadsEveryNumberFormAndOutcomeZero) {
  EXPECT_THAT(
      read_nfg_text(R"(NFG 1 R "c" { "a" "b" } { 2 1 } { { "w" 2e2, -1/8, } } 0 1)").payoffs(),
      ElementsAre(0, 200, 0, -0.125));
  EXPECT_THAT(read_nfg_text(add_two_player_header("{ 2 1 } +1 1e+5 .5e3 1.")).payoffs(),
              ElementsAre(1, 500, 1e5, 1));
}

TEST(Nfg, AcceptsRepeatedUnusedAndAbsentOutcomes) {
  const std::string outcomes = R"({ 3 1 } {{"x" 1 2}{"unused" 8,9}{"z" 3, 4}} 3 1 3)";
  EXPECT_THAT(read_nfg_text(add_two_player_header(outcomes)).payoffs(),
              ElementsAre(3, 1, 3, 4, 2, 4));
  EXPECT_THAT(read_nfg_text(add_two_player_header("{ 1 1 } { } 0")).payoffs(), ElementsAre(0, 0));
}

TEST(Nfg, LabelsAndCommentsCombineWithBothBodies) {
  for (const std::string body : {"1 2 3 4", R"({ { "" 3 4 } { "" 1 2 } } 2 1)"}) {
    const Game game = read_nfg_text(
        add_two_player_header("{ { \"U\" \"D\" } { \"L\" } } \"two\nlines\" " + body));
    EXPECT_THAT(game.payoffs(), ElementsAre(1, 3, 2, 4));
    EXPECT_EQ(game.names(), (Names{"t", {"a", "b"}, {{"U", "D"}, {"L"}}}));
  }
}

TEST(Nfg, AcceptsByteOrderMarkAndCrlf) {
  const Game game =
      read_nfg_text("\xEF\xBB\xBFNFG\t1\tR \"Zoë\"\r\n{ \"甲\" }\r\n{ 2 }\r\n3\t47\r\n");
  EXPECT_THAT(game.payoffs(), ElementsAre(3, 47));
  EXPECT_EQ(game.names(), (Names{"Zoë", {"甲"}, {{"1", "2"}}}));
}

TEST(Nfg, UnescapesOnlyQuotesAndBackslashes) {
  EXPECT_EQ(read_nfg_text(R"(NFG 1 R "\"q\" \n \\" { "a" } { 1 } 0)").names().title, R"("q" \n \)");
}

TEST(Nfg, CountMismatchReportsBothCounts) {
  EXPECT_THAT(make_nfg_read_call(add_two_player_header("{ 2 2 }\n1 2 3 4 5 6 7")),
              throws_input_error("game.nfg", "requires 8", "has 7"));
  EXPECT_THAT(make_nfg_read_call(add_two_player_header("{ 2 2 }\n1 2 3 4 5 6 7 8 9")),
              throws_input_error("line 2, column 17", "requires 8", "has 9"));
  EXPECT_THAT(make_nfg_read_call(add_two_player_header("{ 2 2 } { } 0 0 0")),
              throws_input_error("requires 4", "has 3"));
}

TEST(Nfg, RejectsOversizedActionCounts) {
  EXPECT_THAT(make_nfg_read_call(add_two_player_header("{ 11000 11000 } 1 2")),
              throws_input_error("has 2"));
  EXPECT_THAT(make_nfg_read_call(add_two_player_header("{ 11000 11000 } { } 0")),
              throws_input_error("has 1"));
  EXPECT_THAT(make_nfg_read_call(add_two_player_header("{ 999999 999999 }")),
              throws_input_error("full tables"));
  EXPECT_THAT(make_nfg_read_call(add_two_player_header("{ 1 99999999999999999999 }")),
              throws_input_error("an integer"));
}

TEST(Nfg, ErrorsReportCauseAndPosition) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{ 1 1 }\r\n\r\n1 -", "line 3, column 3: '-' is not a number"},
      {"{ 1 1 } \"é\" 1 x", "column 39: 'x'"},
      {"{ 1 1 } 1 nan", "'nan' is not a number"},
      {"{ 1 1 } 1 1/0", "divides by zero"},
      {"{ 1 1 } 1,5", "use a decimal point"},
      {"{ 2.7 1 } 1 1 1 1", "found '2.7'"},
      {"{ 0 1 }", "an integer from 1"},
      {R"({ { "U" } { } })", "every player requires at least one action"},
      {"{ 1 1 1 } 1 1 1", "2 players are named, but actions are given for 3"},
      {"{ 1 1", "the file ends"},
      {"{ 1 1 } \"comment 1 1", "unterminated string"},
      {R"({ 1 1 } { { "" 1 } } 1)", "has 1 payoffs; give 2"},
      {R"({ 1 1 } { { "" 1,,2 } } 1)", "found ','"},
      {R"({ 1 1 } { { "" 1 2 } } 2)", "from 0 to 1"},
      {"{ 1 1 } \"caf\xE9\" 1 1", "column 37: invalid UTF-8"}};
  for (const auto& [suffix, message] : cases) {
    EXPECT_THAT(make_nfg_read_call(add_two_player_header(suffix)), throws_input_error(message));
  }
  EXPECT_THAT(make_nfg_read_call("EFG 2 R"), throws_input_error("extensive form"));
  EXPECT_THAT(make_nfg_read_call("NFG 2 R"), throws_input_error("NFG 1 R", "found '2'"));
}

TEST(Nfg, OutputIsCompatibleWithGambitAndOpenSpiel) {
  const Game game({2, 1}, {0.30000000000000004, 1e20, -2, 1e-7}, {"t", {"a", "b"}, {}});
  EXPECT_EQ(write_game_to_bytes("game.nfg", game),
            add_two_player_header("{ 2 1 }\n\n0.30000000000000004 -2\n1e20 1e-07\n"));
}

TEST(Nfg, BackslashesAreDoubledOnlyWhereNeeded) {
  const Game game({1, 1}, {0, 0}, {"", {R"(\alpha)", R"(a\\b)"}, {}});
  EXPECT_THAT(write_game_to_bytes("game.nfg", game), HasSubstr(R"({ "\alpha" "a\\\b" } { 1 1 })"));
  EXPECT_EQ(read_game_from_bytes("game.nfg", write_game_to_bytes("game.nfg", game)).names(),
            game.names());
}

TEST(Nfg, NamesAreNormalizedForGambitAndOpenSpiel) {
  const Game game({1, 1, 1}, {0, 0, 0}, {"the \"duel\"", {" a \t b\u00A0", "c\\", "}"}, {}});
  EXPECT_THAT(write_game_to_bytes("game.nfg", game),
              HasSubstr(R"x("the 'duel'" { "a b" "c/" ")" })x"));
}

}  // namespace
}  // namespace ludyn::test
