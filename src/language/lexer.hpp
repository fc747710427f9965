#pragma once

#include <vector>

#include "language/source.hpp"

namespace ludyn::language {

inline constexpr std::size_t kMaxRuleBytes = std::size_t{1} << 16;
inline constexpr std::size_t kMaxNameLength = 64;

struct Token {
  enum class Kind { name, number, symbol, statement_end, text_end };

  Kind kind;
  std::string_view text;  ///< a symbol has its ASCII spelling
  std::size_t offset;     ///< in bytes
  double value = 0;       ///< of a number
};

/// Omits comments, and line breaks inside parentheses or brackets. The last token is `text_end`.
std::vector<Token> tokenize(const Source& source);

}  // namespace ludyn::language
