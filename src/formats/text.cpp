#include "formats/text.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "game/names.hpp"
#include "support/utf8.hpp"

namespace ludyn::formats {

std::string_view trim_spaces(std::string_view text) {
  return boost::trim_right_copy_if(boost::trim_left_copy_if(text, is_space), is_space);
}

std::string to_lowercase(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

std::string quote_excerpt(std::string_view text) {
  constexpr std::size_t kMaxExcerptBytes = 48;
  const std::string_view prefix =
      text.substr(0, get_valid_utf8_size(text.substr(0, kMaxExcerptBytes)));
  return fmt::format("'{}{}'", to_printable(prefix), prefix.size() < text.size() ? "..." : "");
}

std::pair<std::size_t, std::size_t> SourceText::find_position(std::string_view position) const {
  std::size_t line = 1;
  std::size_t column = 1;
  char previous = 0;
  for (const char c : text.substr(0, position.data() - text.data())) {
    if (c == '\r' || c == '\n') {
      if (previous != '\r' || c != '\n') ++line;
      column = 1;
    } else if (!is_continuation_byte(c)) {
      ++column;
    }
    previous = c;
  }
  return {line, column};
}

std::string SourceText::format_position(std::string_view position) const {
  const auto [line, column] = find_position(position);
  return fmt::format("line {}, column {}: ", line, column);
}

}  // namespace ludyn::formats
