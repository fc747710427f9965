#pragma once

#include <vector>

#include "support/require.hpp"

namespace ludyn {

/// Expands a list of one value, or an empty list with `default_value`, to one value per player.
template <class Value>
void expand_per_player(std::vector<Value>& list, Value default_value, int player_count,
                       std::string_view option) {
  if (list.empty()) list.push_back(std::move(default_value));
  if (list.size() == 1) list.resize(player_count, Value(list.front()));
  require(std::ssize(list) == player_count,
          "{} has {} values but the game has {} players; give one value, or one per player", option,
          list.size(), player_count);
}

}  // namespace ludyn
