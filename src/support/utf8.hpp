// UTF-8 decoding and validation. File names and file contents may contain any bytes.
#pragma once

#include <string>
#include <string_view>

namespace ludyn {

inline constexpr char32_t kInvalidCodePoint = 0xFFFFFFFF;

struct CodePoint {
  char32_t code;
  std::string_view bytes;
};

/// Removes the first code point from the non-empty `text`. If the sequence is invalid, removes one
/// byte and returns kInvalidCodePoint.
CodePoint pop_code_point(std::string_view& text);

/// Returns the size in bytes of the longest prefix of `text` that is valid UTF-8.
std::size_t get_valid_utf8_size(std::string_view text);

inline bool is_valid_utf8(std::string_view text) {
  return get_valid_utf8_size(text) == text.size();
}

/// Replaces each invalid sequence by U+FFFD, as JSON reports and Python's errors="replace" do.
std::string replace_invalid_utf8(std::string_view text);

}  // namespace ludyn
