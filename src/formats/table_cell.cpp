#include "formats/table_cell.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "formats/text.hpp"
#include "support/utf8.hpp"

namespace ludyn::formats {
namespace {

constexpr auto kNoBreakSpaces = std::to_array<std::string_view>({"\u00A0", "\u202F"});

/// Minus, hyphen, no-break hyphen, figure dash, en dash, em dash, small and full-width minus.
constexpr auto kTypographicMinuses = std::to_array<std::string_view>(
    {"\u2212", "\u2010", "\u2011", "\u2012", "\u2013", "\u2014", "\uFE63", "\uFF0D"});

/// Returns the size of the first of `prefixes` that `text` starts with, or 0.
std::size_t get_prefix_size(std::string_view text, std::span<const std::string_view> prefixes) {
  const auto found = std::ranges::find_if(prefixes, [&](auto p) { return text.starts_with(p); });
  return found == prefixes.end() ? 0 : found->size();
}

std::string_view strip_any_sign(std::string_view text) {
  const std::size_t size = get_typographic_minus_size(text);
  return size > 0 ? text.substr(size) : strip_sign(text);
}

}  // namespace

std::size_t get_typographic_minus_size(std::string_view text) {
  return get_prefix_size(text, kTypographicMinuses);
}

std::string_view trim_cell(std::string_view cell) {
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = trim_spaces(cell);
    for (const std::string_view space : kNoBreakSpaces) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

bool looks_numeric(std::string_view cell) {
  bool has_digit = false;
  bool follows_digit = false;
  while (!cell.empty()) {
    const char c = cell.front();
    has_digit |= is_digit(c);
    const bool is_suffix = has_digit && std::string_view("eE%").contains(c);
    std::size_t size =
        is_digit(c) || is_suffix || std::string_view("+-.,;/()[] ").contains(c) ? 1 : 0;
    if (size == 0) size = get_prefix_size(cell, kNoBreakSpaces);
    // After a digit, a dash denotes a range, which is a label.
    if (size == 0 && !follows_digit) size = get_typographic_minus_size(cell);
    if (size == 0) return false;
    cell.remove_prefix(size);
    follows_digit = is_digit(c);
  }
  return has_digit;
}

bool is_annotated_number(std::string_view cell) {
  std::string unannotated;
  for (std::string_view remaining = cell; !remaining.empty();) {
    const auto [code, bytes] = pop_code_point(remaining);
    // Latin-1 symbols; punctuation and other symbols; and the range that includes U+FEFF.
    const bool is_symbol = (code >= 0x80 && code <= 0xBF) || (code >= 0x2000 && code <= 0x2FFF) ||
                           (code >= 0xF000 && code <= 0xFFFF);
    if (!is_symbol && !std::u32string_view(U"$*'=~").contains(code)) unannotated += bytes;
  }
  return unannotated.size() < cell.size() && looks_numeric(unannotated);
}

bool looks_like_pair(std::string_view cell) {
  // 12,5% is one number, since a pair of percentages has two percent signs.
  if (cell.ends_with('%') && matches_decimal_comma(trim_cell(cell.substr(0, cell.size() - 1))))
    return false;
  return looks_numeric(cell) && split_pair(cell);
}

bool is_bracketed(std::string_view cell) {
  return (cell.starts_with('(') && cell.ends_with(')')) ||
         (cell.starts_with('[') && cell.ends_with(']'));
}

bool matches_decimal_comma(std::string_view text) {
  text = strip_any_sign(text);
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) return false;
  const std::string_view decimals = text.substr(comma + 1);
  return is_digits(text.substr(0, comma)) &&
         is_digits(decimals.substr(0, decimals.find_first_of("eE")));
}

bool matches_grouped_number(std::string_view text) {
  text = strip_any_sign(text);
  const std::size_t mark_index = text.find_first_of(".,");
  return mark_index >= 1 && mark_index <= 3 && text.front() != '0' &&
         text.find_first_of(".,", mark_index + 1) == mark_index + 4 &&
         text.find_first_not_of("0123456789.,") == std::string_view::npos;
}

std::optional<std::pair<std::string_view, std::string_view>> split_pair(std::string_view cell) {
  if (is_bracketed(cell)) cell = cell.substr(1, cell.size() - 2);
  // The first two separators take priority, since they allow decimal commas in the numbers.
  for (const std::string_view separator : {";", ", ", ","}) {
    const std::size_t index = cell.find(separator);
    if (index == std::string_view::npos) continue;
    if (index != cell.rfind(separator)) break;
    return std::pair(trim_cell(cell.substr(0, index)), trim_cell(cell.substr(index + 1)));
  }
  return std::nullopt;
}

}  // namespace ludyn::formats
