#include "support/utf8.hpp"

#include <boost/locale/utf.hpp>
#include <nlohmann/json.hpp>

namespace ludyn {

CodePoint pop_code_point(std::string_view& text) {
  namespace utf = boost::locale::utf;
  auto end = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.end());
  const bool is_valid = utf::is_valid_codepoint(code);
  const std::string_view bytes = text.substr(0, is_valid ? end - text.begin() : 1);
  text.remove_prefix(bytes.size());
  return {is_valid ? static_cast<char32_t>(code) : kInvalidCodePoint, bytes};
}

std::size_t get_valid_utf8_size(std::string_view text) {
  for (std::string_view remaining = text; !remaining.empty();) {
    const auto [code, bytes] = pop_code_point(remaining);
    if (code == kInvalidCodePoint) return bytes.data() - text.data();
  }
  return text.size();
}

std::string replace_invalid_utf8(std::string_view text) {
  // Boost's converters also consume the byte after a truncated sequence.
  using nlohmann::json;
  return json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace))
      .get<std::string>();
}

}  // namespace ludyn
