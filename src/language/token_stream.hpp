#pragma once

#include "language/lexer.hpp"

namespace ludyn::language {

/// A cursor over the tokens of a rule. It stays at the last token.
class TokenStream {
 public:
  explicit TokenStream(const Source& source) : source_(source), tokens_(tokenize(source)) {}

  const Source& source() const { return source_; }
  const Token& peek(std::size_t distance = 0) const {
    return tokens_[std::min(index_ + distance, tokens_.size() - 1)];
  }
  const Token& pop() {
    const Token& token = peek();
    ++index_;
    return token;
  }
  /// Pops the next token if it is `text`.
  bool pop_if(std::string_view text) {
    const bool matches = peek().text == text;
    if (matches) pop();
    return matches;
  }
  bool is_at_statement_end() const { return peek().kind >= Token::Kind::statement_end; }

  // These pop the next token, or throw InputError.
  const Token& expect_name(std::string_view description);
  void expect_symbol(std::string_view symbol);
  /// Expects the counterpart of the parenthesis or bracket `opening`.
  void expect_closing(const Token& opening);

  /// Throws InputError with "expected `description`" at the next token.
  [[noreturn]] void throw_unexpected(std::string_view description) const;

 private:
  Source source_;
  std::vector<Token> tokens_;
  std::size_t index_ = 0;
};

}  // namespace ludyn::language
