// Character classes and error reporting for the text readers.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "ludyn/error.hpp"

namespace ludyn::formats {

// The functions of <cctype> depend on the locale.
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_continuation_byte(char c) { return (c & 0xC0) == 0x80; }

inline bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

constexpr std::string_view strip_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

std::string_view trim_spaces(std::string_view text);
std::string to_lowercase(std::string_view text);

/// Formats `text` for an error message: quoted, truncated, on one line and valid UTF-8.
std::string quote_excerpt(std::string_view text);

/// A file's text, for errors that give a line and a column.
struct SourceText {
  std::string_view text;

  /// Throws InputError. `position` must be a view into `text`.
  template <class... Args>
  [[noreturn]] void throw_error_at(std::string_view position, fmt::format_string<Args...> format,
                                   Args&&... args) const {
    throw InputError(format_position(position) + fmt::format(format, std::forward<Args>(args)...));
  }
  /// The line and the column, from 1.
  std::pair<std::size_t, std::size_t> find_position(std::string_view position) const;
  std::string format_position(std::string_view position) const;
};

}  // namespace ludyn::formats
