#pragma once

#include "reference/formulas.hpp"

namespace ludyn::reference {

/// A trajectory's state, or its derivative or increment.
struct State {
  Jet variables;          ///< the scores, or a written rule's states by [state][action]
  Vector regret;          ///< per action
  Vector strategy_sum;    ///< the sum or integral of the strategies
  Vector observed_sum{};  ///< that of a written rule's observations, by [name][player]
};

/// The classes of tied actions. In symmetric play, the actions of a class have equal values.
struct Ties {
  std::vector<int> classes;           ///< per action; empty if the run has no ties
  std::vector<int> new_class_counts;  ///< per player: its classes that no earlier player has

  /// Replaces each value by the mean over its action's class, in each row of [row][action].
  void symmetrize(Vector& values) const;
};

/// a + factor b.
State add_scaled(State a, double factor, const State& b);

}  // namespace ludyn::reference
