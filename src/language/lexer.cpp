#include "language/lexer.hpp"

#include <charconv>

#include "formats/text.hpp"
#include "support/utf8.hpp"

namespace ludyn::language {
namespace {

using SpellingEntry = std::pair<std::string_view, std::string_view>;

// Spellings from other languages, with the remedy.
constexpr SpellingEntry kUnsupportedSymbols[] = {
    {"**", "write a power as a ^ b"},
    {"+=", "write x = x + ..."},
    {"-=", "write x = x - ..."},
    {"*=", "write x = x * ..."},
    {"/=", "write x = x / ..."},
    {":=", "assign with ="},
    {"//", "a comment begins with #"},
    {"%", "a comment begins with #, and there is no remainder operator"},
    {"@", "write an inner product as dot(a, b)"},
    {"&", "multiply two comparisons to require both"},
    {"|", "write abs(a), or max(a, b) to require either of two comparisons"},
    {"?", "write where(condition, a, b)"},
    {"\\", "a statement continues on the next line inside parentheses"}};

// Each spelling and its ASCII form. A spelling precedes its prefixes.
constexpr SpellingEntry kSymbols[] = {
    {"<=", "<="},     {">=", ">="},     {"==", "=="},    {"!=", "!="},    {"<", "<"},
    {">", ">"},       {"=", "="},       {"+", "+"},      {"-", "-"},      {"*", "*"},
    {"/", "/"},       {"^", "^"},       {"(", "("},      {")", ")"},      {"[", "["},
    {"]", "]"},       {",", ","},       {":", ":"},      {"'", "'"},      {"\u2212", "-"},
    {"\u2013", "-"},  {"\u2032", "'"},  {"\u2019", "'"}, {"\u00D7", "*"}, {"\u00B7", "*"},
    {"\u2264", "<="}, {"\u2265", ">="}, {"\u2260", "!="}};

// Including the no-break, thin and zero-width spaces, and the byte-order mark.
constexpr std::string_view kSpaces[] = {" ",      "\t",     "\f",     "\u00A0",
                                        "\u2009", "\u200B", "\u202F", "\uFEFF"};

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || formats::is_digit(c);
}

void check_encoding(const Source& source) {
  if (source.text.size() > kMaxRuleBytes)
    source.throw_error_at(kMaxRuleBytes, "the rule has {} bytes, but the limit is {}",
                          source.text.size(), kMaxRuleBytes);
  const std::size_t valid_size = std::min(get_valid_utf8_size(source.text), source.text.find('\0'));
  if (valid_size < source.text.size())
    source.throw_error_at(valid_size, "invalid UTF-8 or a NUL character; save the rule as UTF-8");
}

Token scan_number(const Source& source, std::size_t offset) {
  const std::string_view rest = source.text.substr(offset);
  Token token{Token::Kind::number, {}, offset};
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), token.value);
  token.text = rest.substr(0, end - rest.data());
  if (error != std::errc{})
    source.throw_error_at(offset, "the number {} is outside the range of f64",
                          formats::quote_excerpt(token.text));
  return token;
}

Token scan_name(const Source& source, std::size_t offset) {
  const std::string_view rest = source.text.substr(offset);
  const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, is_name_character));
  if (name.size() > kMaxNameLength)
    source.throw_error_at(offset, "this name has {} characters, but the limit is {}", name.size(),
                          kMaxNameLength);
  return {Token::Kind::name, name, offset};
}

const SpellingEntry& scan_symbol(const Source& source, std::size_t offset) {
  std::string_view rest = source.text.substr(offset);
  for (const auto& [spelling, remedy] : kUnsupportedSymbols) {
    if (rest.starts_with(spelling))
      source.throw_error_at(offset, "'{}' is not an operator; {}", spelling, remedy);
  }
  for (const SpellingEntry& symbol : kSymbols) {
    if (rest.starts_with(symbol.first)) return symbol;
  }
  const auto [code, bytes] = pop_code_point(rest);
  source.throw_error_at(
      offset, "unexpected character {} (U+{:04X}){}", formats::quote_excerpt(bytes),
      static_cast<unsigned>(code),
      code < 0x80 ? "" : "; a name consists of ASCII letters, digits and underscores");
}

}  // namespace

std::vector<Token> tokenize(const Source& source) {
  check_encoding(source);
  std::vector<Token> tokens;
  int open_bracket_count = 0;
  for (std::size_t offset = 0; offset < source.text.size();) {
    const std::string_view rest = source.text.substr(offset);
    const char first = rest.front();
    const auto* space = std::ranges::find_if(
        kSpaces, [&](std::string_view spelling) { return rest.starts_with(spelling); });
    if (space != std::end(kSpaces)) {
      offset += space->size();
    } else if (first == '#') {
      offset += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (first == '\n' || first == '\r' || first == ';') {
      if (open_bracket_count <= 0 || first == ';')
        tokens.push_back({Token::Kind::statement_end, {}, offset});
      ++offset;
    } else if (formats::is_digits(rest.substr(first == '.' ? 1 : 0, 1))) {
      offset += tokens.emplace_back(scan_number(source, offset)).text.size();
    } else if (is_name_character(first)) {
      offset += tokens.emplace_back(scan_name(source, offset)).text.size();
    } else {
      const auto [spelling, symbol] = scan_symbol(source, offset);
      tokens.push_back({Token::Kind::symbol, symbol, offset});
      if (first == '(' || first == '[') ++open_bracket_count;
      if (first == ')' || first == ']') --open_bracket_count;
      offset += spelling.size();
    }
  }
  tokens.push_back({Token::Kind::text_end, {}, source.text.find_last_not_of(" \t\r\n") + 1});
  return tokens;
}

}  // namespace ludyn::language
