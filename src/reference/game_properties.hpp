// The per-game outputs of `analyze --games`, computed directly from their definitions.
#pragma once

#include "ludyn/game.hpp"

namespace ludyn::reference {

int count_pure_equilibria(const Game& game);

/// Returns NaN if no player gains by deviating.
double compute_potentialness(const Game& game);

}  // namespace ludyn::reference
