// Declarations may precede or follow the block. Indentation matters only in that `strategy = ...`
// is an assignment, and so an error, if it is indented further than a preceding `step:` or `flow:`.

#include <algorithm>

#include "language/built_in_names.hpp"
#include "language/syntax.hpp"

namespace ludyn::language {
namespace {

class StatementParser {
 public:
  explicit StatementParser(const Source& source) : source_(source), tokens_(source) {}

  Syntax parse() {
    while (tokens_.peek().kind != Token::Kind::text_end) {
      if (tokens_.is_at_statement_end()) {
        tokens_.pop();
      } else if (tokens_.peek(1).text == ":") {
        parse_block_header();
      } else {
        parse_statement();
        if (!tokens_.is_at_statement_end())
          tokens_.throw_unexpected("an operator or the end of the statement");
      }
    }
    const std::size_t end = tokens_.peek().offset;
    if (!syntax_.strategy)
      source_.throw_error_at(end, "the rule declares no strategy; add `strategy = EXPRESSION`");
    if (!syntax_.block) source_.throw_error_at(end, "the rule has no `step:` or `flow:` block");
    return std::move(syntax_);
  }

 private:
  void parse_block_header() {
    if (tokens_.peek().text != "step" && tokens_.peek().text != "flow")
      tokens_.throw_unexpected("`step:` or `flow:`");
    const Token& keyword = tokens_.pop();
    if (syntax_.block)
      source_.throw_error_at(keyword.offset, "a rule has one block, and this one already has `{}:`",
                             syntax_.block->text);
    syntax_.block = keyword;
    tokens_.pop();
  }

  void parse_statement() {
    const Token& first = tokens_.expect_name("a declaration or a statement");
    if (first.text == "parameter") {
      parse_parameter();
    } else if (first.text == "state") {
      syntax_.states.push_back(parse_value(tokens_.expect_name("the name of a state")));
    } else if (first.text == "criterion") {
      parse_criterion(first);
    } else if (first.text == "strategy" && !is_indented_in_block(first)) {
      if (syntax_.strategy) source_.throw_error_at(first.offset, "the strategy is declared twice");
      syntax_.strategy = parse_value(first);
    } else {
      parse_block_statement(first);
    }
  }

  void parse_parameter() {
    const Token& name = tokens_.expect_name("the name of a parameter");
    tokens_.expect_symbol("=");
    const bool is_negative = !tokens_.pop_if("+") && tokens_.pop_if("-");
    if (tokens_.peek().kind != Token::Kind::number) tokens_.throw_unexpected("a number");
    Token number = tokens_.pop();
    if (!tokens_.is_at_statement_end()) tokens_.throw_unexpected("one number as the default value");
    if (is_negative) number.value = -number.value;
    syntax_.parameters.push_back(
        {Statement::Kind::assignment, name, {{Term::Kind::number, number}}});
  }

  void parse_criterion(const Token& keyword) {
    if (syntax_.criterion)
      source_.throw_error_at(keyword.offset, "the criterion is declared twice");
    tokens_.expect_symbol("=");
    if (tokens_.peek().text != "fixed_point" && tokens_.peek().text != "nash_gap")
      tokens_.throw_unexpected("fixed_point or nash_gap");
    syntax_.criterion = {Statement::Kind::assignment, keyword, {{Term::Kind::name, tokens_.pop()}}};
  }

  void parse_block_statement(const Token& first) {
    if (first.text == "observe") {
      syntax_.statements.push_back(parse_value(tokens_.expect_name("the name of an observation"),
                                               Statement::Kind::observation));
    } else if (tokens_.pop_if("'")) {
      syntax_.statements.push_back(parse_value(first, Statement::Kind::derivative));
    } else if (tokens_.peek().text == "=") {
      syntax_.statements.push_back(parse_value(first));
    } else {
      throw_unknown_statement(first);
    }
    if (!syntax_.block)
      source_.throw_error_at(first.offset,
                             "this statement must follow `step:` or `flow:`; a declaration begins "
                             "with parameter, state, strategy or criterion");
  }

  [[noreturn]] void throw_unknown_statement(const Token& first) const {
    if (first.text == "step" || first.text == "flow") tokens_.throw_unexpected("':'");
    if (tokens_.peek().text == "[")
      source_.throw_error_at(tokens_.peek().offset,
                             "an element cannot be assigned; assign the whole vector");
    source_.throw_error_at(
        first.offset, "expected '=' after '{}'{}", first.text,
        suggest_replacement(first.text, {"parameter", "state", "observe", "step", "flow"}));
  }

  Statement parse_value(const Token& name, Statement::Kind kind = Statement::Kind::assignment) {
    tokens_.expect_symbol("=");
    return {kind, name, parse_expression(tokens_)};
  }

  bool is_indented_in_block(const Token& token) const {
    const auto get_indentation = [&](const Token& first) {
      const std::string_view prefix = source_.get_line_prefix(first.offset);
      return std::ssize(prefix) + 7 * std::ranges::count(prefix, '\t');
    };
    return syntax_.block && get_indentation(token) > get_indentation(*syntax_.block);
  }

  Source source_;
  TokenStream tokens_;
  Syntax syntax_;
};

}  // namespace

Syntax parse_syntax(const Source& source) { return StatementParser(source).parse(); }

}  // namespace ludyn::language
