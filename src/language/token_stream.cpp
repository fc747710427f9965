#include "language/token_stream.hpp"

#include "formats/text.hpp"
#include "language/built_in_names.hpp"

namespace ludyn::language {

const Token& TokenStream::expect_name(std::string_view description) {
  if (peek().kind != Token::Kind::name) throw_unexpected(description);
  return pop();
}

void TokenStream::expect_symbol(std::string_view symbol) {
  if (!pop_if(symbol)) throw_unexpected(fmt::format("'{}'", symbol));
}

void TokenStream::expect_closing(const Token& opening) {
  const std::string_view closing = opening.text == "(" ? ")" : "]";
  if (pop_if(closing)) return;
  const bool begins_line = formats::trim_spaces(source_.get_line_prefix(peek().offset)).empty();
  if (begins_line || is_at_statement_end())
    source_.throw_error_at(opening.offset, "this '{}' has no matching '{}'", opening.text, closing);
  throw_unexpected(fmt::format("an operator or '{}'", closing));
}

void TokenStream::throw_unexpected(std::string_view description) const {
  const Token& token = peek();
  source_.throw_error_at(
      token.offset, "expected {}, but found {}{}", description,
      is_at_statement_end() ? "the end of the statement" : formats::quote_excerpt(token.text),
      suggest_replacement(token.text, {}));
}

}  // namespace ludyn::language
