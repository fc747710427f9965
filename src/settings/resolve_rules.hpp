// The part of `resolve` that concerns written rules.
#pragma once

#include "ludyn/settings.hpp"

namespace ludyn {

/// Expands `rules` to one per player, sets `dynamics`, moves `eta` into `parameters`, and gives
/// each declared parameter a value per player. Without rules, it only rejects `parameters`.
void resolve_written_rules(Learning& learning, int player_count, Precision precision);

}  // namespace ludyn
