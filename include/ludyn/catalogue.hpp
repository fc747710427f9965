#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ludyn/game.hpp"

namespace ludyn {

struct CatalogueEntry {
  std::string name;
  std::string description;
};

/// The built-in named games.
std::vector<CatalogueEntry> catalogue();

/// The seeded families. Each name is a pattern such as "harmonic:SHAPE".
std::vector<CatalogueEntry> families();

/// A game of the catalogue ("siege"), or game `index` of a family and seed ("harmonic:2x3"). Empty
/// if `name` is neither. Throws InputError for an invalid shape or parameter.
std::optional<Game> named_game(std::string_view name, std::uint64_t seed = 0,
                               std::uint64_t index = 0);

/// Whether `name` begins with a family's name and a colon, so that seed and index apply.
bool is_family(std::string_view name);

}  // namespace ludyn
