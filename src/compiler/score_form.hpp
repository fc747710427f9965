// Recognizes rules that accumulate payoffs in scores. Those run as the built-in ones do: the scores
// stay in f64, a block accumulates their increment, and softmax may need no maximum.
#pragma once

#include <optional>
#include <span>

#include "language/definition.hpp"

namespace ludyn::compiler {

enum class Form {
  other,
  relative,  ///< a linear combination of payoff vectors, whose common shift has no effect
  scores,    ///< the score state plus a relative vector
};

struct ScoreForm {
  int state;
  std::vector<bool> is_relative_state;
  std::vector<Form> step_forms, strategy_forms;  ///< per node
};

/// `choice_synonym` is the operation that equals `choice` in this run, or `choice` itself.
std::optional<ScoreForm> find_score_form(const language::Definition& rule,
                                         language::Op choice_synonym);

/// Bounds the change of a score in one step, including any extrapolation. `gain` bounds the payoff
/// differences. It is infinite if interval arithmetic finds no bound.
double bound_score_change(const language::Definition& rule, const ScoreForm& form,
                          std::span<const double> parameters, double gain);

}  // namespace ludyn::compiler
