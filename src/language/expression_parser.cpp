// Recursive descent over this grammar:
//
//   comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//   sum        = product {("+" | "-") product}
//   product    = unary {("*" | "/") unary}
//   unary      = ("-" | "+") unary | primary ["[" NAME "]"] ["^" unary]
//   primary    = NUMBER | NAME | "(" comparison ")" | "sum" "(" NAME ":" comparison ")"
//              | NAME "(" [comparison {"," comparison}] ")"

#include <algorithm>

#include "language/syntax.hpp"

namespace ludyn::language {
namespace {

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenStream& tokens) : tokens_(tokens) {}

  Expression parse() {
    parse_comparison();
    return std::move(terms_);
  }

 private:
  bool is_at(std::initializer_list<std::string_view> symbols) const {
    return std::ranges::contains(symbols, tokens_.peek().text);
  }

  /// Parses an operator and its right operand.
  void parse_operation(void (ExpressionParser::*parse_operand)()) {
    const Token& symbol = tokens_.pop();
    (this->*parse_operand)();
    terms_.push_back({Term::Kind::call, symbol, 2});
  }

  void parse_comparison() {
    const auto is_at_comparison = [&] { return is_at({"<", "<=", ">", ">=", "==", "!="}); };
    parse_sum();
    if (!is_at_comparison()) return;
    parse_operation(&ExpressionParser::parse_sum);
    if (is_at_comparison()) throw_error("comparisons cannot be chained; write (a < b) * (b < c)");
  }

  void parse_sum() {
    parse_product();
    while (is_at({"+", "-"})) parse_operation(&ExpressionParser::parse_product);
  }

  void parse_product() {
    parse_unary();
    while (is_at({"*", "/"})) parse_operation(&ExpressionParser::parse_unary);
  }

  // Every cycle of the recursion passes through this function.
  void parse_unary() {
    if (depth_++ > kMaxNestingDepth)
      throw_error(fmt::format("the nesting depth exceeds the limit of {}; use temporaries",
                              kMaxNestingDepth));
    if (is_at({"-", "+"})) {
      const Token& sign = tokens_.pop();
      parse_unary();
      if (sign.text == "-") terms_.push_back({Term::Kind::negation, sign});
    } else {
      parse_primary();
      if (is_at({"["})) parse_element();
      if (is_at({"'"})) throw_error("a derivative cannot be read; assign it to a temporary first");
      if (is_at({"^"})) parse_operation(&ExpressionParser::parse_unary);
    }
    --depth_;
  }

  void parse_element() {
    const Token& opening = tokens_.pop();
    terms_.push_back(
        {Term::Kind::element, tokens_.expect_name("the index of a sum, as in sum(b: v[b])")});
    tokens_.expect_closing(opening);
  }

  void parse_primary() {
    if (tokens_.peek().kind == Token::Kind::number) {
      terms_.push_back({Term::Kind::number, tokens_.pop()});
    } else if (is_at({"("})) {
      const Token& opening = tokens_.pop();
      parse_comparison();
      tokens_.expect_closing(opening);
    } else if (const Token& name = tokens_.expect_name("an expression"); is_at({"("})) {
      parse_call(name);
    } else {
      terms_.push_back({Term::Kind::name, name});
    }
  }

  void parse_call(const Token& name) {
    const Token& opening = tokens_.pop();
    if (name.text == "sum" && tokens_.peek(1).text == ":") {
      terms_.push_back({Term::Kind::sum_begin, tokens_.expect_name("the name of an index")});
      tokens_.pop();
      parse_comparison();
      terms_.push_back({Term::Kind::sum_end, name});
    } else {
      int argument_count = 0;
      for (bool has_next = !is_at({")"}); has_next; has_next = tokens_.pop_if(",")) {
        parse_comparison();
        ++argument_count;
      }
      terms_.push_back({Term::Kind::call, name, argument_count});
    }
    tokens_.expect_closing(opening);
  }

  [[noreturn]] void throw_error(std::string_view cause) const {
    tokens_.source().throw_error_at(tokens_.peek().offset, "{}", cause);
  }

  TokenStream& tokens_;
  Expression terms_;
  int depth_ = 0;
};

}  // namespace

Expression parse_expression(TokenStream& tokens) { return ExpressionParser(tokens).parse(); }

}  // namespace ludyn::language
