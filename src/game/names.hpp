// Sanitizes the names of games, players and actions, which may contain any character.
#pragma once

#include <string>
#include <string_view>

#include "ludyn/game.hpp"

namespace ludyn {

/// Returns one line that is safe in a terminal and in XML. Tabs and line breaks become spaces.
/// Other control characters, bidirectional overrides and invalid UTF-8 become escapes such as \x1b.
std::string to_printable(std::string_view name);
Names to_printable(Names names);

/// Trims `name`, and collapses each inner run of white space to one space.
/// Control characters and Unicode separators count as white space.
std::string normalize_spaces(std::string_view name);

}  // namespace ludyn
