// Index columns, numeric headers and summaries: numeric cells that are not payoffs.
#include <random>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;

/// The cause must be reported whether or not --matrix is given.
void expect_rejection(const std::string& text, const std::string& cause) {
  EXPECT_THAT(make_read_call("a.csv", text), throws_input_error(cause)) << text;
  EXPECT_THAT(make_read_call("a.csv", text, kZeroSum), throws_input_error(cause)) << text;
}

TEST(TableMargins, AnIndexColumnIsRejectedWithARemedy) {
  std::string text = read_fault_fixture("numeric-row-labels.csv");
  expect_rejection(text, "the header has 4 columns for 3 unlabelled rows");
  expect_rejection("0,3,7\n1,5,2", "index of row labels");
  expect_rejection("price,L,R\n10,3,7\n20,5,2\n30,4,4", "equal steps");
  expect_rejection("id,L,R\n101,5,2\n205,3,1\n317,1,4\n400,2,2", "ascending integers");
  text.replace(0, text.find(','), "Row \\ Column");
  EXPECT_THAT(get_row_payoffs(read_game_from_bytes("a.csv", text)),
              ElementsAre(0.5, 0.3, 0.8, 0.7, 0.5, 0.4, 0.2, 0.6, 0.5));
  EXPECT_EQ(read_game_from_bytes("a.csv", ",L,M,R\nU,0,3,7\nD,1,5,2").shape(), (Shape{2, 3}));
}

TEST(TableMargins, ANumericHeaderIsRejectedWithARemedy) {
  const std::string text = read_fault_fixture("pandas-no-index.csv");
  expect_rejection(text, "numeric header or payoffs, since it counts 0, 1, ...");
  expect_rejection("0,1,2\n3,7,1\n5,2,8", "numeric header");
  expect_rejection("1,2,3\n3,7,1\n5,2,8\n4,4,1", "numeric header");
  expect_rejection("price,10,25\nLow,3,7\nHigh,5,2", "3 labelled rows for 2 columns");
  expect_rejection("0,5,20,30\n5,1,2,3\n20,4,7,6\n30,9,8,1",
                   "the first row equals the first column");
  expect_rejection("3*,0*\n5,1\n2,7", "'3*' may be a label or a payoff");
  EXPECT_EQ(read_game_from_bytes("a.csv", "L,R\n" + text, kZeroSum).shape(), (Shape{3, 2}));
}

TEST(TableMargins, EqualNumericLabelsAreRecognized) {
  for (const std::string corner : {"", "checkpoint", "nan"}) {
    const Game game =
        read_game_from_bytes("a.csv", corner + ",100,250\n100,3,0\n250,5,1", kSymmetric);
    EXPECT_THAT(game.payoffs(), ElementsAre(3, 0, 5, 1, 3, 5, 0, 1));
    EXPECT_THAT(game.names().actions, testing::Each(ElementsAre("100", "250")));
  }
}

TEST(TableMargins, IndexLikePayoffsAreReadIfTheShapeIsUnambiguous) {
  EXPECT_EQ(read_game_from_bytes("a.csv", "0,1\n-1,0").shape(), (Shape{2, 2}));
  EXPECT_EQ(read_game_from_bytes("a.csv", "0,1,2\n-1,0,3\n-2,-3,0").shape(), (Shape{3, 3}));
  EXPECT_EQ(read_game_from_bytes("a.csv", "0,1,2\n3,7,1\n5,2,8", kSymmetric).shape(),
            (Shape{3, 3}));
  EXPECT_EQ(read_game_from_bytes("a.csv", "L,M,R\n1,2,3\n4,5,6\n7,8,9", kZeroSum).shape(),
            (Shape{3, 3}));
}

TEST(TableMargins, ASummaryIsRejectedWithARemedy) {
  expect_rejection(read_fault_fixture("summary-column.csv"),
                   "'Average' seems to be a summary, the mean");
  expect_rejection(",L,R,Row min\nU,1,4,1\nD,3,2,2", "'Row min' seems to be a summary");
  expect_rejection(",L,R\nU,1,2\nD,3,5\nMean,2,3.5", "the row 'Mean'");
  expect_rejection(",L,R,Median\nU,(1,2),(3,4),(9,9)", "'Median' seems to label a summary");
  expect_rejection(",a,b,c,Summe\nx,1,2,4,7\ny,3,5,1,9\nz,0,2,1,3", "the sum of the others");
  expect_rejection("1,2,4,2.33\n3,5,1,3\n7,2,1,3.33", "the last column");
  const std::string extra = ",Elo,A,B\nA,1500,0.5,0.7\nB,1400,0.3,0.5";
  expect_rejection(extra, "the column 'Elo' may be a summary");
  EXPECT_EQ(read_game_from_bytes("a.csv", "Row \\ Column" + extra).shape(), (Shape{2, 3}));
}

TEST(TableMargins, ActionsThatResembleASummaryAreRead) {
  EXPECT_EQ(read_game_from_bytes("a.csv", ",Nice,Mean\nNice,3,0\nMean,5,1", kSymmetric).shape(),
            (Shape{2, 2}));
  EXPECT_EQ(read_game_from_bytes("a.csv", ",0,1,2\n0,3,7,1\n1,5,2,8").shape(), (Shape{2, 3}));
  EXPECT_EQ(
      read_game_from_bytes("a.csv", ",C,D,P\nC,(3,3),(0,5),(1,0)\nD,(5,0),(1,1),(0,0)").shape(),
      (Shape{2, 3}));
  const std::string outside_option = ",r,p,s,out\nR,0,-1,1,0\nP,1,0,-1,0\nS,-1,1,0,0";
  EXPECT_EQ(read_game_from_bytes("a.csv", outside_option).shape(), (Shape{3, 4}));
}

TEST(TableMargins, RandomMatricesAreNeverMisreadAndLabelsAlwaysResolveThem) {
  std::mt19937_64 random(8);
  int read_count = 0;
  constexpr int kTrials = 1000;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Shape shape = {2 + trial % 7, 2 + trial % 5};
    std::vector<double> expected;
    std::string plain;
    std::string labelled = "Row \\ Column";
    for (int column = 0; column < shape[1]; ++column) labelled += fmt::format(",{}", column);
    for (int row = 0; row < shape[0]; ++row) {
      labelled += fmt::format("\n{}", row);
      for (int column = 0; column < shape[1]; ++column) {
        expected.push_back(static_cast<double>(random() % (2 + trial % 3)));
        plain += fmt::format("{}{}", expected.back(), column + 1 < shape[1] ? ',' : '\n');
        labelled += fmt::format(",{}", expected.back());
      }
    }
    EXPECT_EQ(get_row_payoffs(read_game_from_bytes("a.csv", labelled, kZeroSum)), expected)
        << labelled;
    try {
      const Game game = read_game_from_bytes("a.csv", plain, kZeroSum);
      EXPECT_EQ(game.shape(), shape) << plain;
      EXPECT_EQ(get_row_payoffs(game), expected) << plain;
      ++read_count;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("label")) << plain;
    }
  }
  // A first line of two cells is 0, 1 with probability at most 1/4, and most lines are longer.
  EXPECT_GT(read_count, kTrials * 3 / 4);
}

}  // namespace
}  // namespace ludyn::test
