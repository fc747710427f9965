#include "settings/option_values.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <charconv>

namespace ludyn {

std::vector<std::string> split_list(std::string_view text, char separator) {
  if (text.empty()) return {""};
  std::vector<std::string> parts;
  for (const auto part : std::views::split(text, separator))
    parts.push_back(boost::trim_copy(std::string(std::from_range, part)));
  return parts;
}

std::int64_t parse_integer(const std::string& text) {
  const double number = parse_number(text);
  require(number == std::floor(number) && std::abs(number) < 0x1p53,
          "'{}' is not an integer below 2^53", text);
  return static_cast<std::int64_t>(number);
}

std::uint64_t parse_seed(const std::string& text) {
  std::uint64_t seed = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, seed);
  require(result.ec == std::errc{} && result.ptr == end,
          "'{}' is not an integer from 0 to 2^64 - 1", text);
  return seed;
}

int parse_choice(const std::string& text, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, text);
  require(found != names.end(), "unknown value '{}'; use {} or {}", text,
          fmt::join(names.begin(), names.end() - 1, ", "), names.back());
  return static_cast<int>(found - names.begin());
}

}  // namespace ludyn
