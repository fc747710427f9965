#include <cmath>
#include <numeric>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

using testing::ElementsAre;

std::string decode_hex(const std::string& digits) {
  std::string bytes;
  for (std::size_t k = 0; k < digits.size(); k += 2) {
    bytes += static_cast<char>(std::stoi(digits.substr(k, 2), nullptr, 16));
  }
  return bytes;
}

Array read_npy_bytes(const std::string& bytes) {
  return read_npy(TempDirectory().write("a.npy", bytes));
}

TEST(Npy, ReadsEveryTypeInBothByteOrders) {
  const std::vector<std::tuple<std::string, std::string, double>> cases = {
      {"f8", "3FD5555555555555", 1.0 / 3},
      {"f4", "3DCCCCCD", 0.1F},
      {"f4", "FF800000", -INFINITY},
      {"i8", "FFFFFFFFFFFFFFFE", -2},
      {"i8", "0020000000000003", 0x1p53 + 4},
      {"i4", "FFFFFEFF", -257},
      {"i2", "8001", -32767},
      {"i1", "FE", -2},
      {"u8", "FFFFFFFFFFFFFFFE", 0x1p64},
      {"u4", "FFFFFFFE", 4294967294},
      {"u2", "8001", 32769},
      {"u1", "FE", 254},
      {"b1", "01", 1}};
  for (const auto& [type, hex, value] : cases) {
    const std::string bytes = decode_hex(hex);
    const Array expected = {{1}, {value}, type[0] != 'f'};
    EXPECT_EQ(read_npy_bytes(make_npy_bytes(">" + type, "(1,)", bytes)), expected) << type;
    EXPECT_EQ(read_npy_bytes(make_npy_bytes("<" + type, "(1,)", {bytes.rbegin(), bytes.rend()})),
              expected);
  }
}

TEST(Npy, ConvertsFortranOrderToCOrder) {
  const std::string data = decode_hex("000102030405060708090A0B");
  const Array array = read_npy_bytes(make_npy_bytes("|u1", "(2, 3, 2)", data, "True"));
  EXPECT_THAT(array.shape, ElementsAre(2, 3, 2));
  EXPECT_THAT(array.values, ElementsAre(0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11));
}

TEST(Npy, ReadsVersionTwo) {
  const std::string bytes =
      make_npy_bytes("|u1", "()", "\x07").replace(6, 4, decode_hex("020076000000"));
  EXPECT_EQ(read_npy_bytes(bytes), (Array{{}, {7}, true}));
}

TEST(Npy, OutputMatchesNumpy) {
  EXPECT_EQ(write_game_to_bytes("a.npy", Game({1}, {-2})),
            make_npy_bytes("<f8", "(1, 1)", decode_hex("00000000000000C0")));
}

TEST(Npy, RejectsCorruptAndUnsupportedArrays) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1,2,3\n4,5,6\n", "not a NumPy array"},
      {make_npy_bytes("<f8", "(-1,)", ""), "header is corrupt"},
      {make_npy_bytes("<c16", "(0,)", ""), "astype(float)"},
      {make_npy_bytes("|O", "(1,)", ""), "'|O'"},
      {make_npy_bytes("<U1", "()", decode_hex("61000000")), "contains a string"},
      {make_npy_bytes("|u1", "(3,)", "ab"), "2 bytes follow"},
      {make_npy_bytes("|u1", "(3,)", "abcd"), "4 bytes follow"},
      {make_npy_bytes("<f8", "(1000000, 1000000)", ""), "0 bytes follow"},
      {make_npy_bytes("<f8", "(4294967296, 4294967296)", ""), "0 bytes follow"},
      {"\x93NUMPY" + decode_hex("0200FFFFFFFF"), "header is corrupt"}};
  for (const auto& test_case : cases) {
    EXPECT_THAT([&] { read_npy_bytes(test_case.first); },
                throws_input_error("a.npy", test_case.second));
  }
}

TEST(Npy, GameRequiresLeadingPlayerAxisAndFinitePayoffs) {
  EXPECT_THAT(make_read_call("a.npy", make_npy_bytes("|u1", "(2, 2)", "abcd")),
              throws_input_error("(2, 2)", "[A, B]"));
  EXPECT_THAT(make_read_call("a.npy", make_npy_bytes("|u1", "(3, 1, 2)", "abcdef")),
              throws_input_error("moveaxis"));
  EXPECT_THAT(make_read_call("a.npy", make_npy_bytes(">f4", "(1, 1)", decode_hex("7FC00000"))),
              throws_input_error("finite"));
}

class Npz : public testing::Test {
 protected:
  std::string encode_archive(const Archive& archive) const {
    write_npz(archive, path);
    return read_whole_file(path);
  }

  const TempDirectory directory;
  const std::string path = directory / "a.npz";
  const Array pennies = {{2, 2, 2}, {1, -1, -1, 1, -1, 1, 1, -1}};
};

TEST_F(Npz, RoundTripsArraysAndStrings) {
  Array counts = {{3, 20000}, std::vector<double>(60000), true};
  std::iota(counts.values.begin(), counts.values.end(), -5);
  const Archive archive = {{{"counts", counts},
                            {"none", {{0, 4}, {}}},
                            {"pennies", pennies},
                            {"scalar", {{}, {INFINITY}}}},
                           {{"empty", ""}, {"report", R"({"é": "🎲"})"}}};
  EXPECT_THAT(encode_archive(archive), testing::HasSubstr("'<i8'"));
  EXPECT_EQ(read_npz(path), archive);

  write_npz({}, path);
  EXPECT_EQ(read_npz(path), Archive());
  write_npz({{{"a", {{1}, {NAN}}}}, {}}, path);
  EXPECT_TRUE(std::isnan(read_npz(path).arrays.at("a").values[0]));
}

TEST_F(Npz, WritesAFixedTimestamp) {
  // Bytes 10 to 13 of a ZIP file are the DOS time and date, here 1980-01-01 00:00.
  EXPECT_EQ(encode_archive({{{"a", pennies}}, {}}).substr(10, 4), decode_hex("00002100"));
}

// numpy.savez_compressed(file, payoffs=numpy.asfortranarray(numpy.arange(12).reshape(2, 2, 3)),
//                        players=["a", "b"])
TEST_F(Npz, ReadsADeflatedGameAndSkipsOtherEntries) {
  EXPECT_THAT(read_game(get_data_path("deflated.npz")).payoffs(),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
  EXPECT_THAT([] { read_npz(get_data_path("deflated.npz")); },
              throws_input_error("'players'", "<U1"));
}

// numpy.savez_compressed(file, a=[3, 47], b=numpy.zeros(100000), report="é") with
// zipfile.ZIP64_LIMIT = 0, which forces ZIP64 records in a small archive.
TEST_F(Npz, ReadsZip64SizesAndOffsets) {
  const Archive expected = {
      {{"a", {{2}, {3, 47}, true}}, {"b", {{100000}, std::vector<double>(100000)}}},
      {{"report", "é"}}};
  EXPECT_EQ(read_npz(get_data_path("zip64.npz")), expected);
}

TEST_F(Npz, NoCorruptByteChangesAPayoff) {
  const std::string original = read_whole_file(get_data_path("deflated.npz"));
  const std::vector<double> payoffs = read_game_from_bytes("a.npz", original).payoffs();
  for (std::size_t k = 0; k < original.size(); ++k) {
    std::string bytes = original;
    bytes[k] ^= static_cast<char>(1 << k % 8);
    try {
      EXPECT_EQ(read_game_from_bytes("a.npz", bytes).payoffs(), payoffs) << "byte " << k;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("a.npz"));
    }
  }
}

TEST_F(Npz, SelectsThePayoffsArrayOrTheOnlyArray) {
  EXPECT_EQ(read_game_from_bytes("a.npz", encode_archive({{{"arr_0", pennies}}, {}})).payoffs(),
            pennies.values);
  EXPECT_THAT(make_read_call("a.npz", encode_archive({{{"A", pennies}, {"B", pennies}}, {}})),
              throws_input_error("'A', 'B'", "payoffs=[A, B]"));
}

TEST_F(Npz, DetectsCorruption) {
  const std::string original = encode_archive({{{"a", pennies}}, {}});
  const std::size_t directory_offset = original.find("PK\x01\x02");
  std::string flipped = original;
  flipped[directory_offset - 3] ^= 1;
  EXPECT_THAT(make_read_call("a.npz", flipped), throws_input_error("corrupt", "CRC-32"));
  const std::string oversized =
      std::string(original).replace(directory_offset + 24, 4, "\xF0\xFF\xFF\xFF");
  EXPECT_THAT(make_read_call("a.npz", oversized), throws_input_error("corrupt", "declared size"));
  EXPECT_THAT(make_read_call("a.npz", original.substr(0, directory_offset)),
              throws_input_error("truncated"));
}

TEST_F(Npz, InvalidArchiveLeavesNoFile) {
  const std::vector<std::pair<Archive, std::string>> cases = {
      {{{{"a", {{1}, {0.5}, true}}}, {}}, "int64 cannot represent 0.5"},
      {{{{"a", {{1}, {NAN}, true}}}, {}}, "int64 cannot represent"},
      {{{{"a", {{2, 2}, {1, 2, 3}}}}, {}}, "3 values"},
      {{{{"a", pennies}}, {{"a", ""}}}, "both an array and a string"},
      {{{}, {{"a", "\xFF"}}}, "UTF-8"}};
  for (const auto& test_case : cases) {
    EXPECT_THAT([&] { write_npz(test_case.first, path); },
                throws_input_error("'a'", test_case.second));
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

}  // namespace
}  // namespace ludyn::test
