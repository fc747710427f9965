// A parsed rule, before its names are resolved and its types are checked.
#pragma once

#include <optional>

#include "language/token_stream.hpp"

namespace ludyn::language {

inline constexpr int kMaxNestingDepth = 64;

/// An instruction of a stack machine.
struct Term {
  enum class Kind {
    number,
    name,
    call,  ///< of a function or a binary operator
    negation,
    element,    ///< `token` is the index
    sum_begin,  ///< `token` is the index
    sum_end,
  };

  Kind kind;
  Token token;
  int argument_count = 0;  ///< of a call
};

/// In postfix order, so that a long chain of operators needs no recursion.
using Expression = std::vector<Term>;

struct Statement {
  enum class Kind { assignment, derivative, observation };

  Kind kind;
  Token name;
  Expression value;
};

struct Syntax {
  std::vector<Statement> parameters;  ///< each value is one number
  std::vector<Statement> states;
  std::optional<Statement> strategy, criterion;  ///< the criterion's value is one name
  std::optional<Token> block;                    ///< "step" or "flow"
  std::vector<Statement> statements;             ///< of the block
};

Expression parse_expression(TokenStream& tokens);

/// The result has a strategy and a block. Its tokens refer to `source.text`.
Syntax parse_syntax(const Source& source);

}  // namespace ludyn::language
