#include <fmt/format.h>
#include <cmath>
#include <random>

#include "formats/support.hpp"

namespace ludyn::test {
namespace {

TEST(ParseNumber, ReadsDecimalsAndFractions) {
  const std::vector<std::pair<std::string, double>> cases = {
      {"7", 7},    {"+7", 7},        {"-1.5", -1.5},       {"1.", 1},
      {".5", 0.5}, {".5e3", 500},    {"1e+5", 1e5},        {"1.5E-3", 1.5e-3},
      {"007", 7},  {"1/3", 1.0 / 3}, {"-1/8", -0.125},     {" 1 / 4 ", 0.25},
      {"0/5", 0},  {"010/020", 0.5}, {"5e-324", 0x1p-1074}};
  for (const auto& [text, value] : cases) EXPECT_EQ(parse_number(text), value) << text;
  EXPECT_TRUE(std::signbit(parse_number("-0")));
}

TEST(ParseNumber, RoundsLongIntegersToNearestAndTiesToEven) {
  EXPECT_EQ(parse_number("9007199254740993"), 0x1p53);
  EXPECT_EQ(parse_number("9007199254740995"), 0x1p53 + 4);
  EXPECT_EQ(parse_number("9007199254740993." + std::string(900, '0') + "1"), 0x1p53 + 2);
  EXPECT_EQ(parse_number("1267650600228229401496703205377"), 0x1p100);
}

TEST(ParseNumber, RoundsLongFractionsOnce) {
  // 2^53 + 1 is divisible by 3. Rounding it first would give 3002399751580330.5.
  EXPECT_EQ(parse_number("9007199254740993/3"), 3002399751580331.0);
  // 1 + 2^-53 is a tie; a unit in the 2016th digit breaks it.
  const std::string zeros(1999, '0');
  EXPECT_EQ(parse_number("9007199254740993/9007199254740992"), 1);
  EXPECT_EQ(parse_number("9007199254740993" + zeros + "1/9007199254740992" + zeros + "0"),
            1 + 0x1p-52);
  EXPECT_EQ(parse_number("1/1" + std::string(320, '0')), 1e-320);
  EXPECT_EQ(parse_number("0/1" + zeros), 0);
  EXPECT_EQ(parse_number("010000000000000000000/0030000000000000000000"), 1.0 / 3);
}

TEST(ParseNumber, ACommonFactorDoesNotChangeAFraction) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const std::uint64_t a = random() >> 11;
    const std::uint64_t b = (random() >> (11 + trial % 50)) + 1;
    const unsigned __int128 factor = random() | 1;
    const std::string text = fmt::format("{}/{}", a * factor, b * factor);
    EXPECT_EQ(parse_number(text), static_cast<double>(a) / static_cast<double>(b)) << text;
  }
}

TEST(ParseNumber, RejectsInvalidNumbers) {
  for (const char* text :
       {"-",    "+",   ".",   "--1", "+-1", "- 1",  "1e",    "e5",    "1 2",   "1,5",
        "0x10", "inf", "nan", "1/",  "/2",  "1/-2", "1/2/3", "0.5/2", "1 1/2", "50%"}) {
    EXPECT_THAT([&] { parse_number(text); }, throws_input_error(text, "not a number"));
  }
  EXPECT_THAT([] { parse_number(" "); }, throws_input_error("missing"));
  EXPECT_THAT([] { parse_number("1/00"); }, throws_input_error("divides by zero"));
  for (const std::string& text :
       {std::string("1e999"), std::string("1e-999"), "1" + std::string(400, '0') + "/3"}) {
    EXPECT_THAT([&] { parse_number(text); }, throws_input_error("out of range"));
  }
}

TEST(ParseProfile, SplitsPlayersAndActions) {
  EXPECT_EQ(parse_profile("0.8,0.2;0.5,0.5"), (Profile{{0.8, 0.2}, {0.5, 0.5}}));
  EXPECT_EQ(parse_profile(" 1/4 , 3/4 ; 1 "), (Profile{{0.25, 0.75}, {1}}));
}

TEST(ParseProfile, ReportsTheInvalidEntry) {
  EXPECT_THAT([] { parse_profile("1,0;0.5,x"); }, throws_input_error("player 2, action 2", "'x'"));
  EXPECT_THAT([] { parse_profile("1,,0"); }, throws_input_error("action 2", "missing"));
  EXPECT_THAT([] { parse_profile("0.5 0.5"); }, throws_input_error("0.8,0.2;0.5,0.5"));
  EXPECT_THAT([] { parse_profile(""); }, throws_input_error("missing"));
}

}  // namespace
}  // namespace ludyn::test
