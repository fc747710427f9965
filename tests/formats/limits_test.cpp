#include <filesystem>
#include <numeric>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

std::string repeat_text(const std::string& fragment, std::size_t count) {
  std::string text;
  for (; count > 0; --count) text += fragment;
  return text;
}

/// Writes `prefix`, followed by a hole of `zero_count` bytes that occupies no disk space.
std::string write_sparse_file(const TempDirectory& directory, const std::string& name,
                              const std::string& prefix, std::uint64_t zero_count) {
  const std::string path = directory.write(name, prefix);
  std::filesystem::resize_file(path, prefix.size() + zero_count);
  return path;
}

TEST(Limits, RejectsOversizedTextFiles) {
  const TempDirectory directory;
  for (const char* name : {"a.nfg", "a.json", "a.csv", "a.tsv"}) {
    const std::string path = write_sparse_file(directory, name, "1", 1 << 28);
    EXPECT_THAT([&] { read_game(path); }, throws_input_error(name, "256 MiB", ".npy"));
  }
}

TEST(Limits, RejectsWritingOversizedGamesAsText) {
  const TempDirectory directory;
  const Game game({2048, 2049}, std::vector<double>(2 * 2048 * 2049));
  for (const char* name : {"a.nfg", "a.json"}) {
    EXPECT_THAT([&] { write_game(game, directory / name); },
                throws_input_error(name, "8388608", ".npy"));
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

TEST(Limits, RejectsOversizedArraysFromTheHeader) {
  // Without the header check, the memory check would fail with a different message.
  const TempDirectory directory;
  const std::string game =
      write_sparse_file(directory, "a.npy", make_npy_bytes("|u1", "(2, 1048576, 1048576)", ""),
                        std::uint64_t{1} << 41);
  const std::string stack =
      write_sparse_file(directory, "b.npy", make_npy_bytes("|u1", "(1, 2, 1048576, 1048576)", ""),
                        std::uint64_t{1} << 41);
  EXPECT_THAT([&] { read_game(game); }, throws_input_error("268435456 payoffs"));
  EXPECT_THAT([&] { read_selected_game(game, 0); }, throws_input_error("268435456 payoffs"));
  EXPECT_THAT([&] { read_stack(stack); }, throws_input_error("268435456 payoffs"));
  EXPECT_THAT([&] { read_stack(game); }, throws_input_error("a stack of G games"));
  EXPECT_THAT([&] { read_npy(game); }, throws_input_error("1.76e+04 GB", "of memory", "split"));
}

TEST(Limits, RejectsOversizedPopulationGamesFromTheHeader) {
  // Without the header check, the memory check would fail with a different message.
  const TempDirectory directory;
  const std::string stack =
      write_sparse_file(directory, "a.npy", make_npy_bytes("|u1", "(1048576, 2, 1024, 1024)", ""),
                        std::uint64_t{1} << 41);
  EXPECT_THAT([&] { read_stack(stack); }, throws_input_error("2097152 payoffs", "--game-index"));
}

TEST(Limits, ReadsOversizedPopulationGamesByIndex) {
  constexpr std::size_t kPayoffs = std::size_t{2} * 256 * 513;
  Array stack = {{2, 2, 256, 513}, std::vector<double>(2 * kPayoffs)};
  std::iota(stack.values.begin(), stack.values.end(), 0.0);
  EXPECT_THAT([&] { Games::stack(stack); }, throws_input_error("262656 payoffs", "--game-index"));

  const TempDirectory directory;
  write_npy(stack, directory / "a.npy");
  const Games second = read_selected_game(directory / "a.npy", 1);
  EXPECT_EQ(second.first(), 1);
  EXPECT_EQ(second.front().shape(), (Shape{256, 513}));
  EXPECT_EQ(second.front().payoffs(),
            std::vector<double>(stack.values.begin() + kPayoffs, stack.values.end()));
}

TEST(Limits, ReadsAStackOfThreeLargeGames) {
  // The shape also fits one game of three players.
  constexpr std::ptrdiff_t kPayoffs = 180'000;
  Array stack = {{3, 2, 300, 300}, std::vector<double>(3 * kPayoffs)};
  std::iota(stack.values.begin(), stack.values.end(), 0.0);
  const TempDirectory directory;
  const std::string path = directory / "a.npy";
  write_npy(stack, path);
  EXPECT_EQ(read_stack(path).size(), 3);
  for (const Games& last : {read_selected_game(path, 2), read_stack(path, 1, 2),
                            read_stack(path, {}, 2), select_game(stack, 2)}) {
    EXPECT_EQ(last.first(), 2);
    EXPECT_EQ(last.front().shape(), (Shape{300, 300}));
    EXPECT_EQ(last.front().payoffs(),
              std::vector(stack.values.end() - kPayoffs, stack.values.end()));
  }
}

TEST(Limits, RejectsAnArchivedGameBeforeReadingItsData) {
  Array payoffs = {std::vector<std::size_t>(66, 1), std::vector<double>(65)};
  payoffs.shape[0] = 65;
  const TempDirectory directory;
  write_npz({{{"payoffs", payoffs}}, {}}, directory / "a.npz");
  std::string bytes = read_whole_file(directory / "a.npz");
  bytes[bytes.find("PK\1\2") - 1] ^= 1;  // Reading the data would report a CRC-32 mismatch.
  EXPECT_THAT(make_read_call("a.npz", bytes), throws_input_error("1 to 64 players"));
}

TEST(Limits, MaxPlayerCountIs64) {
  const Game game(Shape(64, 1), std::vector<double>(64, 7));
  for (const char* name : {"a.nfg", "a.json", "a.npy", "a.npz"}) {
    EXPECT_EQ(read_game_from_bytes(name, write_game_to_bytes(name, game)).shape(), game.shape())
        << name;
  }
  // These files are truncated, but the player limit must be reported first.
  EXPECT_THAT(make_read_call("a.nfg", R"(NFG 1 R "" {)" + repeat_text(R"( "")", 65)),
              throws_input_error("64 players"));
  EXPECT_THAT(make_read_call("a.nfg", R"(NFG 1 R "" { "" } {)" + repeat_text(" 1", 65)),
              throws_input_error("64 players"));
  EXPECT_THAT(make_read_call("a.json", "[" + repeat_text("[1],", 65)),
              throws_input_error("64 players"));
}

TEST(Limits, SurplusPayoffCountIsBounded) {
  const std::string header = R"(NFG 1 R "" { "" } { 2 })";
  const std::string zeros = repeat_text(" 0", 1'000'003);
  EXPECT_THAT(make_read_call("a.nfg", header + zeros),
              throws_input_error("column 29", "has over 1000002"));
  EXPECT_THAT(make_read_call("a.nfg", header + R"({ { "")" + zeros),
              throws_input_error("at least 1000000"));
}

TEST(Limits, FractionDigitCountIsBounded) {
  const std::string zeros(9999, '0');
  EXPECT_EQ(parse_number("3" + zeros + "/4" + zeros), 0.75);
  EXPECT_THAT([&] { parse_number("30" + zeros + "/4" + zeros); },
              throws_input_error("10000 digits"));
  EXPECT_THAT([&] { parse_number("3" + zeros + "/40" + zeros); },
              throws_input_error("10000 digits"));
}

TEST(Limits, JsonDepthIsBounded) {
  const auto make_nested_json = [](std::size_t depth) {
    return R"({"payoffs": [[3]], "note": )" + repeat_text("[", depth) + repeat_text("]", depth) +
           "}";
  };
  EXPECT_EQ(read_game_from_bytes("a.json", make_nested_json(99)).payoffs(), std::vector<double>{3});
  EXPECT_THAT(make_read_call("a.json", make_nested_json(100)), throws_input_error("100 levels"));
}

TEST(Limits, JsonValueSizeIsBounded) {
  // The digit would start a new value, if the quote before it ended the string.
  const std::string half(1 << 23, ' ');
  EXPECT_THAT(make_read_call("a.json", R"([[1, ")" + half + R"(\" 2)" + half),
              throws_input_error("column 6", "16 MiB"));
}

TEST(Limits, ErrorMessagesTruncateLongNumbers) {
  EXPECT_THAT([] { read_game_from_bytes("a.json", "[[" + std::string(5000, '9') + "]]"); },
              testing::ThrowsMessage<InputError>(testing::AllOf(
                  testing::HasSubstr("overflow"), testing::SizeIs(testing::Lt(500)))));
}

TEST(Limits, TableDimensionsAndCellSizeAreBounded) {
  EXPECT_THAT(make_read_call("a.csv", "1" + std::string(1 << 20, ',')),
              throws_input_error("1048576 columns", ".npy"));
  EXPECT_THAT(make_read_call("a.csv", "1" + std::string((1 << 20) + 1, '\n')),
              throws_input_error("1048576 rows", ".npy"));
  EXPECT_THAT(make_read_call("a.csv", "1," + std::string(65537, '0')),
              throws_input_error("column 3", "65536 bytes"));
}

}  // namespace
}  // namespace ludyn::test
