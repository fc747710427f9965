// One matrix A as the game (A, -A) or (A, A^T), from every source.
#include <random>

#include "cli/support.hpp"
#include "formats/support.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Matrix, SquareTableRequiresMatrixKind) {
  const std::string text = read_fault_fixture("one-population.csv");
  EXPECT_THAT(make_read_call("a.csv", text),
              throws_input_error("ambiguous", "--matrix zero-sum", "--matrix symmetric"));
  const Game symmetric = read_game_from_bytes("a.csv", text, kSymmetric);
  EXPECT_THAT(symmetric.payoffs(),
              ElementsAre(4, 4, 0.9, 4, 4, 0, 1.2, 6, 1, 4, 4, 1.2, 4, 4, 6, 0.9, 0, 1));
  EXPECT_THAT(symmetric.names().title, HasSubstr("read as symmetric"));
  EXPECT_THAT(read_game_from_bytes("a.csv", text, kZeroSum).payoffs(),
              ElementsAre(4, 4, 0.9, 4, 4, 0, 1.2, 6, 1, -4, -4, -0.9, -4, -4, 0, -1.2, -6, -1));
}

TEST(Matrix, EveryArrayFormatAcceptsMatrixKind) {
  const Array matrix{{2, 2}, {3, 0, 5, 1}};
  const TempDirectory directory;
  write_npy(matrix, directory / "a.npy");
  write_npz({{{"A", matrix}}, {}}, directory / "a.npz");
  directory.write("a.json",
                  R"({"actions": [["C", "D"], ["C", "D"]], "payoffs": [[3, 0], [5, 1]]})");
  for (const char* name : {"a.npy", "a.npz", "a.json"}) {
    const std::string path = directory / name;
    EXPECT_THAT([&] { read_game(path); }, throws_input_error(name, "--matrix symmetric"));
    EXPECT_THAT(read_game(path, kSymmetric).payoffs(), ElementsAre(3, 0, 5, 1, 3, 5, 0, 1));
    EXPECT_THAT(read_selected_game(path, 4, kZeroSum).front().payoffs(),
                ElementsAre(3, 0, 5, 1, -3, 0, -5, -1));
  }
  const Array one_row{{1, 2}, {3, 4}};
  EXPECT_EQ(make_game_from_array(one_row).shape(), Shape{2});
  EXPECT_EQ(make_game_from_array(one_row, {}, kZeroSum).shape(), (Shape{1, 2}));
}

TEST(Matrix, KindIsOptionalIffAPlusItsTransposeIsConstant) {
  std::mt19937_64 random(6);
  for (int trial = 0; trial < 200; ++trial) {
    // Decimals with three digits, whose sums are exact only before rounding to doubles.
    const std::size_t size = 2 + trial % 5;
    const int offset = static_cast<int>(random() % 2001) - 1000;
    const double scale = std::ldexp(1.0, 10 * (trial - 100));
    Array matrix{{size, size}, std::vector<double>(size * size)};
    for (std::size_t row = 0; row < size; ++row) {
      for (std::size_t column = 0; column <= row; ++column) {
        const int gain = row == column ? 0 : static_cast<int>(random() % 2001) - 1000;
        matrix.values[row * size + column] = (offset + gain) / 1000.0 * scale;
        matrix.values[column * size + row] = (offset - gain) / 1000.0 * scale;
      }
    }
    EXPECT_EQ(make_game_from_array(matrix).payoffs(),
              make_game_from_array(matrix, {}, kZeroSum).payoffs());
    matrix.values[random() % matrix.values.size()] += 1e-12 * scale;
    EXPECT_THAT([&] { make_game_from_array(matrix); }, throws_input_error("ambiguous"));
  }
}

TEST(Matrix, SymmetricGameSharesActionLabels) {
  EXPECT_THAT(read_game_from_bytes("a.csv", "C,D\n3,0\n5,1", kSymmetric).names().actions[0],
              ElementsAre("C", "D"));
  EXPECT_THAT(make_read_call("a.csv", "3,0,2\n5,1,7", kSymmetric),
              throws_input_error("square", "2x3"));
  const std::string permuted = ",D,C\nC,0,3\nD,-3,0";
  EXPECT_THAT(make_read_call("a.csv", permuted, kSymmetric),
              throws_input_error("different orders"));
  EXPECT_THAT(make_read_call("a.csv", permuted), throws_input_error("ambiguous"));
}

TEST(Matrix, CompleteGameRejectsMatrixKind) {
  for (const auto& [name, text] : {std::pair{"a.csv", "(1,2),(3,4)"},
                                   {"a.json", "[[[1]], [[2]]]"},
                                   {"a.nfg", R"(NFG 1 R "" { "" "" } { 1 1 } 1 2)"}}) {
    EXPECT_THAT(make_read_call(name, text, kZeroSum),
                throws_input_error("--matrix applies to one matrix"));
  }
  for (const std::string game : {"siege", "random:2x2", "random:2x2 --games 2"}) {
    EXPECT_THAT(run_ludyn("analyze --matrix symmetric " + game).err, HasSubstr("--matrix applies"));
  }
}

TEST(Matrix, CommandLineAcceptsMatrixKind) {
  const std::string path = get_data_path("faults/one-population.csv");
  for (const std::string command : {"analyze ", "simulate -n 1 --time 1 "}) {
    const CliResult ambiguous = run_ludyn(command + path);
    EXPECT_EQ(ambiguous.status, 2);
    EXPECT_THAT(ambiguous.err, HasSubstr("--matrix"));
    EXPECT_THAT(run_ludyn(command + path + " --matrix other").err,
                HasSubstr("zero-sum or symmetric"));
  }
  // A diagonal entry that is the maximum of its column is an equilibrium of the symmetric game.
  EXPECT_EQ(run_for_json("analyze --matrix symmetric " + path)["pure_equilibria"].dump(),
            "[[0,0],[2,2]]");
  // 1 is the minimum of its row and the maximum of its column.
  EXPECT_EQ(run_for_json("analyze --matrix zero-sum " + path)["pure_equilibria"].dump(), "[[2,2]]");
}

TEST(PayoffTable, SummaryPrintsThePayoffsOfASmallFile) {
  for (const std::string command : {"analyze ", "simulate -n 1 --time 1 "}) {
    // u[player, a_1, a_2] = [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]
    EXPECT_THAT(run_ludyn(command + get_data_path("faults/cell-pairs.json")).out,
                HasSubstr("\n\nPayoffs as read\n"
                          "  Player 1 \\ Player 2  1       2\n"
                          "  1                    (3, 5)  (3, 0)\n"
                          "  2                    (0, 1)  (5, 1)\n\n"));
    EXPECT_THAT(run_ludyn(command + "siege").out, testing::Not(HasSubstr("Payoffs as read")));
  }
  const TempDirectory directory;
  write_game(Game({1, 2, 1}, {1, 2, 3, 4, 5, 6}, {"", {"A", "B", "C"}, {}}), directory / "a.json");
  EXPECT_THAT(run_ludyn("analyze " + directory / "a.json").out,
              HasSubstr("  A  B  C\n  1  1  1  (1, 3, 5)\n  1  2  1  (2, 4, 6)\n"));
  write_game(load_game("random:7x7"), directory / "a.json");
  EXPECT_THAT(run_ludyn("analyze " + directory / "a.json").out,
              testing::Not(HasSubstr("Payoffs as read")));
}

TEST(PayoffTable, OutputEscapesControlCharactersInNames) {
  const TempDirectory directory;
  const std::string path =
      directory.write("a\x1b.json", read_fault_fixture("control-characters.json"));
  for (const std::string command :
       {"analyze --equilibria", "simulate -n 2 --time 1", "converge -n 20 --time 30 --gap 1e-3",
        "recurrence -n 2 --time 1 --radius 0.1", "rates -n 2 --time 10", "lyapunov -n 2 --time 5",
        "volume -n 100 --time 1 --radius 0.1", "sweep -n 2 --time 1 --over q=0.5,1"}) {
    const CliResult result = run_ludyn(fmt::format("{} {}", command, path));
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out + result.err, testing::Not(HasSubstr("\x1b"))) << command;
    EXPECT_THAT(result.out + result.err, testing::Not(HasSubstr("\nVerdict: preserved ")))
        << command;
  }
  EXPECT_THAT(run_ludyn("analyze " + path).out, HasSubstr(R"((x\x1b[31m, u Verdict: preserved))"));
  EXPECT_EQ(run_for_json("analyze " + path)["title"], "a\x1b[2Jb");
  EXPECT_THAT(make_read_call("a.csv", "1,2\n3,\x1b[2J"), throws_input_error(R"('\x1b[2J')"));
}

}  // namespace
}  // namespace ludyn::test
