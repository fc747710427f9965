// Lexical tests for the cells of a payoff table.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

namespace ludyn::formats {

/// Returns the size of the non-ASCII minus sign or dash at the start of `text`, or 0. Word
/// processors and typeset papers use these for the sign of a number.
std::size_t get_typographic_minus_size(std::string_view text);

/// Trims ASCII white space and no-break spaces, which are common in text copied from web pages.
std::string_view trim_cell(std::string_view cell);

/// Whether `cell` has a digit, and only characters that occur in numbers and pairs. The test is
/// permissive, so that a mistyped payoff is rejected instead of being read as a label.
bool looks_numeric(std::string_view cell);

/// Whether the cell is a number with a currency sign, a footnote mark or an invisible character.
bool is_annotated_number(std::string_view cell);

bool looks_like_pair(std::string_view cell);

bool is_bracketed(std::string_view cell);

/// Whether `text` can be one number with a decimal comma, as "-1,5" can and "1, 5" cannot.
bool matches_decimal_comma(std::string_view text);

/// Whether `text` can be one number with a thousands separator, as "1,200.5" and "1.200,5" can.
bool matches_grouped_number(std::string_view text);

/// Returns the two elements of "(1, -1)", "[1,5; 2]", "(1,5, 2)" or "1,-1".
std::optional<std::pair<std::string_view, std::string_view>> split_pair(std::string_view cell);

}  // namespace ludyn::formats
