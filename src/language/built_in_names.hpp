// The functions and values that the language predefines, and the names that results reserve.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "language/definition.hpp"

namespace ludyn::language {

inline constexpr int kNotCallable = -1;

struct BuiltIn {
  std::string_view name;
  Op op;
  int argument_count;  ///< kNotCallable for a value
  bool swaps_arguments = false;
};

/// Includes the binary operators. `min` and `max` have an entry per argument count.
std::span<const BuiltIn> get_built_ins();

/// The first entry with this name, or nullptr.
const BuiltIn* find_built_in(std::string_view name);

/// Whether results reserve `name` for an array or a JSON key.
bool is_result_name(std::string_view name);

/// Returns "; REMEDY" for a keyword or function of another language, or for a misspelling of one of
/// `candidates`. Otherwise returns "".
std::string suggest_replacement(std::string_view name,
                                const std::vector<std::string_view>& candidates);

}  // namespace ludyn::language
