#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ludyn::formats {

/// Like parse_number, but returns nullopt on failure, so that the caller can report the position.
std::optional<double> try_parse_number(std::string_view text);

/// Returns the cause and remedy for a `text` that try_parse_number rejects.
std::string describe_number_error(std::string_view text);

}  // namespace ludyn::formats
