#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;

TEST(ProfileTable, ReadsThePrisonersDilemmaInEachLayout) {
  for (const std::string& text : std::vector<std::string>{
           read_fault_fixture("row-per-profile.csv"),
           "C,C,3,3\nC,D,0,5\nD,C,5,0\nD,D,1,1",
           "Dilemma\nAnn;Bo;Ann;Bo\nC;C;3;3\nD;C;5;0\nC;D;0;5\nD;D;1;1",
           ",a1,a2,u1,u2\n0,0,0,3,3\n1,0,1,0,5\n2,1,0,5,0\n3,1,1,1,1",
           "id,row,col,score_row,score_col\n1,C,C,3,3\n2,C,D,0,5\n3,D,C,5,0\n4,D,D,1,1",
           "a1,a2,u2,u1\n1,1,1,1\n0,1,5,0\n1,0,0,5\n0,0,3,3",
           "a2,a1,u1,u2\n0,0,3,3\n1,0,0,5\n0,1,5,0\n1,1,1,1",
           "Ann,Bo,payoff_Bo,payoff_Ann\nC,C,3,3\nC,D,5,0\nD,C,0,5\nD,D,1,1",
           "row,col,col_score,row_score\nC,C,3,3\nC,D,5,0\nD,C,0,5\nD,D,1,1",
           "a1,u1,a2,u2\nC,3,C,3\nC,0,D,5\nD,5,C,0\nD,1,D,1",
           "# a1 a2 u1 u2\n0e+00 0e+00 3 3\n0e+00 1e+00 0 5\n1e+00 0e+00 5 0\n1e+00 1e+00 1 1",
           "# a1,a2,u1,u2\n0,0,3,3\n0,1,0,5\n1,0,5,0\n1,1,1,1",
       }) {
    const Game game = read_game_from_bytes("game.csv", text);
    EXPECT_EQ(game.shape(), (Shape{2, 2})) << text;
    EXPECT_THAT(game.payoffs(), ElementsAre(3, 0, 5, 1, 3, 5, 0, 1)) << text;
  }
}

TEST(ProfileTable, RejectsCostColumns) {
  EXPECT_THAT(make_read_call("a.csv", "p1,p2,cost1,cost2\nC,C,1,1\nC,D,3,0\nD,C,0,3\nD,D,2,2"),
              throws_input_error("'cost1'", "negate"));
}

TEST(ProfileTable, PreservesNames) {
  EXPECT_EQ(
      read_game_from_bytes("a.csv", "Bids\nAnn,a2,u1,u2\nU,10,1,2\nU,9,3,4\nD,10,5,6\nD,9,7,8")
          .names(),
      (Names{"Bids", {"Ann", "Player 2"}, {{"U", "D"}, {"9", "10"}}}));
}

TEST(ProfileTable, RandomGamesAreReadInAnyRowOrder) {
  std::mt19937_64 random(7);
  for (int trial = 0; trial < 100; ++trial) {
    Shape shape(1 + trial % 5);
    for (int& action_count : shape) action_count = 1 + static_cast<int>(random() % 3);
    shape[0] += 1;
    std::vector<double> payoffs(shape.size() * count_profiles(shape));
    for (double& payoff : payoffs) payoff = static_cast<double>(random() % 9) / 4 - 1;
    const Game expected(shape, payoffs);

    const std::string delimiter(1, ", \t"[trial % 3]);
    const auto make_line = [&](const auto& get_action, const auto& get_payoff) {
      std::vector<std::string> cells(2 * shape.size());
      for (int i = 0; i < expected.players(); ++i) {
        cells[i] = get_action(i);
        cells[shape.size() + i] = get_payoff(i);
      }
      return fmt::format("{}\n", fmt::join(cells, delimiter));
    };
    std::string text = make_line([](int i) { return fmt::format("a{}", i + 1); },
                                 [](int i) { return fmt::format("u{}", i + 1); });
    std::vector<std::size_t> profiles(expected.profiles());
    std::ranges::iota(profiles, 0);
    std::ranges::shuffle(profiles, random);
    for (const std::size_t profile : profiles) {
      text += make_line([&](int i) { return fmt::to_string(expected.action_in(profile, i)); },
                        [&](int i) { return fmt::to_string(expected.payoffs(i)[profile]); });
    }
    const Game game = read_game_from_bytes("game.csv", text);
    EXPECT_EQ(game.shape(), shape) << text;
    EXPECT_EQ(game.payoffs(), payoffs) << text;
  }
}

TEST(ProfileTable, OnePayoffColumnIsAMatrix) {
  const std::string text = "agent,opponent,score\n0,0,3\n0,1,0\n1,0,5\n1,1,1";
  EXPECT_THAT(make_read_call("a.csv", text),
              throws_input_error("one matrix A of shape (2, 2)", "--matrix"));
  EXPECT_THAT(read_game_from_bytes("a.csv", text, kSymmetric).payoffs(),
              ElementsAre(3, 0, 5, 1, 3, 5, 0, 1));
}

TEST(ProfileTable, FourNumericRowsRequireAHeader) {
  const std::string four_rows = "0,0,3,3\n0,1,0,5\n1,0,5,0\n1,1,1,1\n";
  EXPECT_THAT(make_read_call("a.csv", four_rows), throws_input_error("a1,a2,u1,u2", "--matrix"));
  EXPECT_EQ(read_game_from_bytes("a.csv", four_rows, kZeroSum).shape(), (Shape{4, 4}));
  EXPECT_EQ(read_game_from_bytes("a.csv", four_rows + "2,0,7,8\n2,1,9,4").shape(), (Shape{3, 2}));
  EXPECT_THAT(make_read_call("a.csv", four_rows + "2,0,7,8"),
              throws_input_error("a row per profile"));
}

TEST(ProfileTable, ErrorsReportTheCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"a1,a2,u1,u2\n0,0,3,3\n0,1,0,5\n1,1,1,1", "lacks ('1', '0')"},
           {"C,C,3,3\nC,D,0,5\nD,C,5,0\nC,D,1,1",
            "line 4, column 1: the profile ('C', 'D') is repeated"},
           {"a1,a2,u1,u2\n0,0,3,3\n0,1,0\n1,0,5,0\n1,1,1,1", "line 3, column 6: cell 4"},
           {"a1,a2,u1,u2,x,y,z\n0,0,3,3,1,2,3\n0,1,0,5,1,2,3\n1,0,5,0,1,2,3\n1,1,1,1,1,2,3",
            "one payoff column per player"},
           {"agent,opponent,win_rate,games\nA,A,.5,9\nA,B,.7,9\nB,A,.3,9\nB,B,.5,9",
            "name them u1, u2"},
           {"profile,u1,u2\nCC,3,3\nCD,0,5\nDC,5,0\nDD,1,1", "each player an action column"},
           {"i,j,payoff,payoff_std\n0,0,.5,9\n0,1,.7,9\n1,0,.3,9\n1,1,.5,9", "'payoff_std'"}}) {
    EXPECT_THAT(make_read_call("a.csv", text), throws_input_error(message)) << text;
  }
  EXPECT_THAT(make_read_call("a.csv", read_fault_fixture("row-per-profile.csv"), kZeroSum),
              throws_input_error("--matrix applies"));
}

}  // namespace
}  // namespace ludyn::test
