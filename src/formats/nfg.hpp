// Gambit's format for games in normal form:
//
//   file    = NFG 1 (R|D) title { player* } actions [comment] body
//   actions = { count* } | { { label* }* }
//   body    = number* | { { name (number [,])* }* } index*
//
// The body lists u[player, a_1, ..., a_N] in Fortran order.
#pragma once

#include <string_view>

#include "ludyn/game.hpp"
#include "support/atomic_file.hpp"

namespace ludyn::formats {

Game parse_nfg(std::string_view text);
void encode_nfg(const Game& game, const ByteSink& sink);

}  // namespace ludyn::formats
