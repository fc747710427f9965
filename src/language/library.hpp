// The files of library/, which src/cmake/rule_library.cmake embeds.
#pragma once

#include <span>
#include <string_view>

namespace ludyn::language {

struct LibraryEntry {
  std::string_view name;
  std::string_view text;  ///< its first line is "# DESCRIPTION"
  bool is_built_in;       ///< whether it is the written form of a built-in rule of the same name
};

std::span<const LibraryEntry> get_library();

}  // namespace ludyn::language
