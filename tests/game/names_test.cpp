#include "game/names.hpp"

#include <gtest/gtest.h>

#include "support/utf8.hpp"

namespace ludyn::test {
namespace {

TEST(Names, ControlCharactersAreEscaped) {
  EXPECT_EQ(to_printable("a\x1b[2J\x7f\u009B"), R"(a\x1b[2J\x7f\x9b)");
  EXPECT_EQ(to_printable("a\nb\tc\rd\u2028e"), "a b c d e");
  EXPECT_EQ(to_printable("\xE2\x80\xAE\xE2\x80\xAC\xEF\xBF\xBF"), "\\u202e\\u202c\\uffff");
  EXPECT_EQ(to_printable("caf\xE9 \xE2\x80"), R"(caf\xe9 \xe2\x80)");
}

TEST(Names, OrdinaryTextIsUnchanged) {
  for (const char* name : {"", "  é  🎲 ", "שלום", R"($\alpha$ <b> & "q")"}) {
    EXPECT_EQ(to_printable(name), name);
  }
}

TEST(Names, SpacesAreNormalized) {
  EXPECT_EQ(normalize_spaces("\u3000 a \t\n b\x1b"
                             "c\u00A0é\u2003"),
            "a b c é");
}

TEST(Utf8, ReplacesEachInvalidSequenceAndKeepsTheNextCharacter) {
  EXPECT_EQ(replace_invalid_utf8("caf\xE9.nfg \xE2\x80"), "caf\uFFFD.nfg \uFFFD");
  EXPECT_EQ(replace_invalid_utf8("\"é\"\n\\🎲"), "\"é\"\n\\🎲");
}

}  // namespace
}  // namespace ludyn::test
