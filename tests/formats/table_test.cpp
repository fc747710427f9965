#include <fmt/format.h>
#include <cmath>
#include <random>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Labels = std::vector<std::vector<std::string>>;
using ErrorCases = std::vector<std::pair<std::string, std::string>>;

Game read_csv_text(const std::string& text) { return read_game_from_bytes("game.csv", text); }

void expect_csv_errors(const ErrorCases& cases) {
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(make_read_call("game.csv", text), throws_input_error("game.csv", message)) << text;
  }
}

TEST(Table, AcceptsEveryPairSyntax) {
  for (const char* text : {
           "(1, -1),(0.5, 3)\n(0, 2),(4, 5)",
           "\"(1, -1)\",\"(1/2, 3)\"\r\n\"(0, 2)\",\"(4, 5)\"\r\n",
           "\"1,-1\",\"0.5,3\"\r\"0,2\",\"4,5\"\r",
           " [1,-1] , [.5,3] ,\n\n,,\n [0,2] , [4,5] ,\n",
           "\xEF\xBB\xBF(1, \u22121);(0,5, 3)\n(0, 2);(4, 5)\n;\n",
           "sep=;\n(1; -1);(0,5; 3)\n(0; 2);(4; 5)\n",
           "1, -1\t0.5, 3\n0, 2\t4, 5\n",
           "A title; short, too\n2024\n,(1; -1),(0.5; 3)\n,(0; 2),(4; 5)\n",
       }) {
    SCOPED_TRACE(text);
    const Game game = read_csv_text(text);
    EXPECT_EQ(game.shape(), (Shape{2, 2}));
    EXPECT_THAT(game.payoffs(), ElementsAre(1, 0.5, 0, 4, -1, 3, 2, 5));
  }
}

TEST(Table, TsvExtensionExcludesCommaDelimiters) {
  EXPECT_THAT(read_game_from_bytes("game.TSV", "1,-1\n2,3\n").payoffs(), ElementsAre(1, 2, -1, 3));
}

TEST(Table, PreservesRowAndColumnLabelsAsStrings) {
  const std::vector<std::pair<std::string, Labels>> cases = {
      {",L,R\nU,(1,2),(3,4)\nD,(5,6),(7,8)", {{"U", "D"}, {"L", "R"}}},
      {"L,R\n(1,2),(3,4)\n(5,6),(7,8)", {{"1", "2"}, {"L", "R"}}},
      {"U,(1,2),(3,4)\nD,(5,6),(7,8)", {{"U", "D"}, {"1", "2"}}},
      {"price,007,1.50\n1e3,(1,2),(3,4)\n2/3,(5,6),(7,8)", {{"1e3", "2/3"}, {"007", "1.50"}}},
      {",\"a, \"\"b\"\"\",é\n\"x\ny\",(1,2),(3,4)\n(D),(5,6),(7,8)",
       {{"x\ny", "(D)"}, {"a, \"b\"", "é"}}},
      {"a\\x,b\\x\n(1,2),(3,4)\n(5,6),(7,8)", {{"1", "2"}, {"a\\x", "b\\x"}}},
      {"A\\B,(2,0),(1,1)\n(3,0),(1,2),(3,4)\n(2,1),(5,6),(7,8)",
       {{"(3,0)", "(2,1)"}, {"(2,0)", "(1,1)"}}}};
  for (const auto& [text, labels] : cases) {
    SCOPED_TRACE(text);
    const Game game = read_csv_text(text);
    EXPECT_THAT(game.payoffs(), ElementsAre(1, 3, 5, 7, 2, 4, 6, 8));
    EXPECT_EQ(game.names().actions, labels);
  }
}

TEST(Table, PreservesTitleAndPlayerNames) {
  const Names names = {"Siege", {"Alice", "Bob"}, {{"U", "D"}, {"L", "R"}}};
  EXPECT_EQ(read_csv_text("Siege,,\n,,\nAlice \\ Bob,L,R\nU,(1,2),(3,4)\nD,(5,6),(7,8)").names(),
            names);
  EXPECT_EQ(read_csv_text("Siege\n,,Bob,\n,,L,R\nAlice,U,(1,2),(3,4)\n,D,(5,6),(7,8)").names(),
            names);
}

TEST(Table, APlayerMayHaveOneAction) {
  EXPECT_EQ(read_csv_text(",L\nU,(1,2)\nD,(3,4)").names().actions, (Labels{{"U", "D"}, {"L"}}));
  EXPECT_EQ(read_csv_text(",a\\b\nU,1").names().actions, (Labels{{"U"}, {"a\\b"}}));
  EXPECT_EQ(read_csv_text("Title\n(1,2),(3,4)").shape(), (Shape{1, 2}));
  EXPECT_EQ(read_csv_text("Title\n(1,2)").names().title, "Title");
}

TEST(Table, TitleRecordsTheMatrixKind) {
  for (const char* text : {"1.5,-2\n1/4,0", "Duel\nRow,L,R\nU,1.5,-2\n\nD,1/4,0", "1,5;-2\n0,25;0",
                           ",0,1\n0,1.5,-2\n1,0.25,0", ",L,R\n10,1.5,-2\n20,0.25,0",
                           "A\\B,10,20\n10,1.5,-2\n20,0.25,0", "1,500;-2\n0,250;0"}) {
    SCOPED_TRACE(text);
    const Game game = read_game_from_bytes("game.csv", text, kZeroSum);
    EXPECT_EQ(to_bit_patterns(game.payoffs()),
              to_bit_patterns(std::vector{1.5, -2., .25, 0., -1.5, 2., -.25, 0.}));
    EXPECT_THAT(game.names().title, HasSubstr("read as zero-sum"));
  }
}

TEST(Table, RejectsAmbiguousNumbers) {
  expect_csv_errors({{"3,3;0,5\n5,0;1,1", "line 1, column 1: '3,3' may be two payoffs or one"},
                     {R"("1,200.5","3,400.5")", "may be two payoffs or one"},
                     {"1;2\n3;1,200", "line 2, column 3: '1,200' may be a decimal or thousands"},
                     {"1;2\n3;1.200", "write 1.2000 for the decimal"},
                     {"1,5;2\n3;1.25", "one decimal mark"},
                     {"1,\"1,200.5\"", "no thousands separator"},
                     {"(1,200, 3),(1, 2)", "'1,200' may be"}});
}

TEST(Table, RejectsAmbiguousLayouts) {
  expect_csv_errors({{",2,7\n3,4,5\n6,7,8", "may be labels or payoffs"},
                     {",(1,2)\n(3,4),(5,6)", "may be labels or payoffs"},
                     {"3,0\n5,1\n\n3,5\n0,1", "line 4, column 1: a second matrix"},
                     {"C,3,0\nD,5,1\nC,3,5\nD,0,1", "'C' is repeated"},
                     {",C,D\nC,3,3,0,5\nD,5,0,1,1", "both payoffs of a pair in one cell"},
                     {",C,,D,\nC,3,3,0,5\nD,5,0,1,1", "both payoffs of a pair in one cell"},
                     {"U,1,2\nD,3,4\nTotal,4,6", "'Total' seems to label totals"},
                     {"a,U,1,2\nb,D,3,4", "a second column of labels"}});
}

TEST(Table, InvalidCellIsNeverReadAsALabel) {
  expect_csv_errors({{"x,1\n2,3", "line 1, column 1: 'x' is not a number"},
                     {"x,1\nx,3", "repeated"},
                     {"nan,nan\n2,3", "repeated"},
                     {",L,R\nU,2-Mar,1-Feb\nD,1,2", "the next row contains no payoffs"},
                     {",L,R\nU\nD,1,2", "the next row contains no payoffs"},
                     {",L,R\n,1,2\nD,3,4", "a label is missing"},
                     {"(1,2),(3,4)\n(5,6),(7,y)", "line 2, column 10: 'y' is not a number"},
                     {"(1,2),(3,4)\n5,(7,8)", "'5' is not a pair"},
                     {"(1,2),(3,4,5)", "'(3,4,5)' is not a pair"},
                     {",R,S\n(1,2),(3,4),(5,6)", "a label is missing"},
                     {"1,2\n3", "line 2, column 2: cell 2 of this row is empty"},
                     {"1,2\n3,1 1/2", "'1 1/2' is not a number"},
                     {"1,2\n3,(4)", "'(4)' is not a number"},
                     {"1,\"2\n3,4", "unterminated quoted cell"},
                     {"1,\"2\"3", "text follows a closing quote"},
                     {"L,R\n", "no cell contains payoffs"}});
}

TEST(Table, RandomTablesPreservePayoffBits) {
  std::mt19937_64 random(4);
  std::normal_distribution<double> normal;
  for (int trial = 0; trial < 60; ++trial) {
    const Shape shape = {1 + trial % 4, 1 + trial % 5};
    const char delimiter = ",;\t"[trial % 3];
    const std::size_t profile_count = count_profiles(shape);
    std::vector<double> payoffs(2 * profile_count);
    for (double& payoff : payoffs) payoff = std::ldexp(normal(random), 3 * (trial - 30));
    std::string text;
    for (std::size_t k = 0; k < profile_count; ++k) {
      text += fmt::format("({}, {}){}", payoffs[k], payoffs[profile_count + k],
                          (k + 1) % shape[1] == 0 ? '\n' : delimiter);
    }
    if (delimiter == ';') std::ranges::replace(text, '.', ',');
    EXPECT_EQ(read_csv_text(text).shape(), shape) << text;
    EXPECT_EQ(read_csv_text(text).payoffs(), payoffs) << text;
  }
}

TEST(Table, RandomInputIsReadOrRejectedWithARemedy) {
  std::mt19937_64 random(5);
  const std::vector<std::string> fragments = {",", ",", ";",  "\t", "\n", "\n", "\"",    "(",
                                              ")", "1", "2",  "\\", "a",  " ",  "(1,2)", "1,5",
                                              ".", "-", "# ", "%",  "0",  "u1"};
  const TempDirectory directory;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text;
    for (int k = 0; k < trial % 14; ++k) text += fragments[random() % fragments.size()];
    try {
      EXPECT_LE(read_game(directory.write("game.csv", text)).players(), 2);
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr("; ")) << "no remedy for " << text;
    }
  }
}

TEST(Table, NoBreakSpacesDoNotTurnPayoffsIntoLabels) {
  EXPECT_THAT(read_game_from_bytes("a.csv", "1\u00A0,2\n\"\u00A0 3\",4\n", kZeroSum).payoffs(),
              testing::ElementsAre(1, 2, 3, 4, -1, -2, -3, -4));
  EXPECT_THAT(read_game_from_bytes("a.csv", "(1,\u00A02),(3\u00A0, 4)\n").payoffs(),
              testing::ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(make_read_call("a.csv", "1\u00A0200;2\n3\u00A0400;4\n"),
              throws_input_error("line 1, column 1", "not a number"));
}

TEST(Table, TypographicMinusSignsAreRead) {
  const Game game = read_csv_text(read_fault_fixture("en-dash.csv"));
  EXPECT_EQ(game.shape(), (Shape{3, 2}));
  EXPECT_THAT(get_row_payoffs(game), ElementsAre(-1, -2, 3, 4, 5, 6));
  for (const char* minus :
       {"\u2212", "\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\uFE63", "\uFF0D"}) {
    EXPECT_THAT(read_csv_text(fmt::format("({0}1, {0}2e{0}1),(3,{0}4)", minus)).payoffs(),
                ElementsAre(-1, 3, -0.2, -4));
  }
  EXPECT_EQ(read_csv_text(",0\u20139,10\u201319\nU,1,2").names().actions[1][1], "10\u201319");
}

TEST(Table, PercentagesAreHundredths) {
  EXPECT_THAT(get_row_payoffs(read_csv_text(read_fault_fixture("percent.csv"))),
              ElementsAre(0.5, 0.35, 0.75, 0.65, 0.5, 0.3, 0.25, 0.7, 0.5));
  EXPECT_THAT(get_row_payoffs(read_csv_text("33,3\u202F%;\u22120,7 %;1e2%;0")),
              ElementsAre(0.333, -0.007, 1, 0));
  EXPECT_THAT(read_csv_text("(10%, 3),(20%, 4)").payoffs(), ElementsAre(0.1, 0.2, 3, 4));
  EXPECT_EQ(read_csv_text("tax,5%,10%\n5%,0,1\n10%,-1,0").names().actions,
            (Labels{{"5%", "10%"}, {"5%", "10%"}}));
  expect_csv_errors({{"50%,35,75%", "'50%' is a percentage and '35' is not"},
                     {"5%,1,2\n10%,3,4", "if these are labels"},
                     {"1%,2%%", "'2%%' is not a number"}});
}

TEST(Table, SpacesMaySeparateTheCells) {
  EXPECT_THAT(
      get_row_payoffs(read_game_from_bytes("game.txt", read_fault_fixture("whitespace.txt"))),
      ElementsAre(0.5, 0.3, 0.8, 0.7, 0.5, 0.4, 0.2, 0.6, 0.5));
  for (const char* text : {
           "3.000e+00 -1.000e+00\n5.000e-01 2.000e+00\n",
           "# payoffs, seed 3; \"v2\n# 2 2\n3 -1\n0.5 2\n# end, at last\n",
           "# my payoff\n   3.0  -1.0  \r\n   0.5   2.0\r\n",
           "# payoffs\n# L,R\n3,-1\n0.5,2\n# end\n",
           "     L    R\nU  3.0 -1.0\nD  0.5  2.0\n",
           "     0    1\n0  3.0 -1.0\n1  0.5  2.0\n",
           "\"\" \"go left\" \"R\"\n\"go up\" 3 -1\n\"D\" 1/2 2\n",
           "# of firms,1,2\n1,3,-1\n2,0.5,2\n",
       }) {
    for (const char* name : {"game.txt", "game.dat", "game.csv"}) {
      EXPECT_THAT(get_row_payoffs(read_game_from_bytes(name, text, kZeroSum)),
                  ElementsAre(3, -1, 0.5, 2))
          << text;
    }
  }
  EXPECT_THAT(read_game_from_bytes("game.tsv", "(1, 2) (3, 4)\n").payoffs(),
              ElementsAre(1, 3, 2, 4));
  expect_csv_errors({{"# A\n3 0\n5 1\n# B\n3 5\n0 1\n", "line 5, column 1: a second matrix"}});
}

TEST(Table, SlashPairsAreAmbiguous) {
  const std::string pairs = read_fault_fixture("slash-pairs.csv");
  EXPECT_THAT(make_read_call("a.csv", pairs), throws_input_error("'3/3' is ambiguous", "(3, 1)"));
  EXPECT_THAT(make_read_call("a.csv", pairs, kZeroSum), throws_input_error("'3/3' is ambiguous"));
  EXPECT_THAT(make_read_call("a.csv", "1/2,1/4,3/4"), throws_input_error("ambiguous", "--matrix"));
  EXPECT_THAT(get_row_payoffs(read_game_from_bytes("a.csv", "1/2,1/4,3/4", kZeroSum)),
              ElementsAre(0.5, 0.25, 0.75));
}

TEST(Table, ReportsANumericTitle) {
  EXPECT_THAT(make_read_call("a.csv", "2024\n1,2\n3,4\n"),
              throws_input_error("'2024' is the only cell", "title"));
}

}  // namespace
}  // namespace ludyn::test
