#pragma once

#include <vector>

#include "plan/run_spec.hpp"

namespace ludyn::engine {

/// The range of one player's payoff differences over all games of a batch. Tables store differences
/// from the pivot, the action of minimax regret. This removes offsets before rounding, and keeps
/// the entries of good actions small even if another action is very bad.
struct PayoffSpread {
  int pivot = 0;
  double largest_gain = 0;          ///< the maximum gain from a deviation
  double max_undominated_gain = 0;  ///< the same, over actions that the pivot does not dominate
  double min_gain = 0;              ///< the smallest positive maximum regret, or infinity
  double max_gain_over_pivot = 0;   ///< the maximum payoff advantage over the pivot
  double magnitude = 0;             ///< the maximum absolute payoff
};

/// Returns one entry per player: upper bounds if the back ends generate or mix the games.
std::vector<PayoffSpread> compute_payoff_spreads(const RunSpec& spec);

}  // namespace ludyn::engine
