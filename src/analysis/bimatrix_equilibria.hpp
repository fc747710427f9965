#pragma once

#include "ludyn/analysis/mixed_equilibria.hpp"

namespace ludyn::detail {

/// The extreme equilibria of a two-player game whose shape `check_equilibrium_search` accepts.
EquilibriumSet find_bimatrix_equilibria(const Game& game, const std::atomic<bool>* stop);

}  // namespace ludyn::detail
