#include "game/names.hpp"

#include <fmt/format.h>

#include "support/utf8.hpp"

namespace ludyn {
namespace {

bool is_control(char32_t c) { return c < 0x20 || (c >= 0x7F && c <= 0x9F); }

bool is_tab_or_line_break(char32_t c) {
  return (c >= '\t' && c <= '\r') || c == 0x85 || c == 0x2028 || c == 0x2029;
}

/// Unicode's general category Zs.
bool is_space_separator(char32_t c) {
  return c == ' ' || c == 0xA0 || c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x202F ||
         c == 0x205F || c == 0x3000;
}

/// Bidirectional controls reorder the rest of a line, and XML forbids U+FFFE and U+FFFF.
bool needs_unicode_escape(char32_t c) {
  return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) || c == 0xFFFE || c == 0xFFFF;
}

}  // namespace

std::string to_printable(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    const auto [code, bytes] = pop_code_point(name);
    if (is_tab_or_line_break(code)) {
      text += ' ';
    } else if (is_control(code) || code == kInvalidCodePoint) {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes.back()));
    } else if (needs_unicode_escape(code)) {
      text += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      text += bytes;
    }
  }
  return text;
}

Names to_printable(Names names) {
  names.title = to_printable(names.title);
  for (std::string& player : names.players) player = to_printable(player);
  for (auto& actions : names.actions) {
    for (std::string& action : actions) action = to_printable(action);
  }
  return names;
}

std::string normalize_spaces(std::string_view name) {
  std::string text;
  bool follows_space = false;
  while (!name.empty()) {
    const auto [code, bytes] = pop_code_point(name);
    const bool is_space =
        is_control(code) || is_tab_or_line_break(code) || is_space_separator(code);
    if (!is_space) {
      if (follows_space && !text.empty()) text += ' ';
      text += bytes;
    }
    follows_space = is_space;
  }
  return text;
}

}  // namespace ludyn
