#include "language/source.hpp"

#include "formats/text.hpp"
#include "game/names.hpp"

namespace ludyn::language {

std::string_view Source::get_line_prefix(std::size_t offset) const {
  const std::string_view prefix = text.substr(0, offset);
  return prefix.substr(prefix.find_last_of("\r\n") + 1);
}

void Source::throw_formatted_error(std::size_t offset, const std::string& cause) const {
  // The excerpt has at most this many bytes on each side of `offset`.
  constexpr std::size_t kMaxContextBytes = 72;
  std::string_view prefix = get_line_prefix(offset);
  const bool is_prefix_truncated = prefix.size() > kMaxContextBytes;
  while (prefix.size() > kMaxContextBytes ||
         (!prefix.empty() && formats::is_continuation_byte(prefix.front())))
    prefix.remove_prefix(1);
  const std::string_view suffix = text.substr(offset, text.substr(offset).find_first_of("\r\n"));
  std::size_t suffix_size = std::min(suffix.size(), kMaxContextBytes);
  while (suffix_size < suffix.size() && suffix_size > 0 &&
         formats::is_continuation_byte(suffix[suffix_size]))
    --suffix_size;

  const std::string left = (is_prefix_truncated ? "..." : "") + to_printable(prefix);
  const auto caret_column = std::ranges::count(left, false, formats::is_continuation_byte);
  const auto [line, column] = formats::SourceText{text}.find_position(text.substr(offset));
  throw InputError(fmt::format(
      "{0}:{1}:{2}: {3}\n  at line {1}, column {2}:\n    {4}{5}{6}\n    {7}^", to_printable(name),
      line, column, cause, left, to_printable(suffix.substr(0, suffix_size)),
      suffix_size < suffix.size() ? "..." : "", std::string(caret_column, ' ')));
}

}  // namespace ludyn::language
