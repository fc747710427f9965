#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace ludyn::language {

/// A rule's name and text, for errors that give a position.
struct Source {
  std::string_view name, text;

  /// Throws InputError with "NAME:LINE:COLUMN: cause" and the source line at byte `offset`.
  template <class... Args>
  [[noreturn]] void throw_error_at(std::size_t offset, fmt::format_string<Args...> cause,
                                   Args&&... args) const {
    throw_formatted_error(offset, fmt::format(cause, std::forward<Args>(args)...));
  }

  /// The text from the beginning of the line to byte `offset`.
  std::string_view get_line_prefix(std::size_t offset) const;

 private:
  [[noreturn]] void throw_formatted_error(std::size_t offset, const std::string& cause) const;
};

}  // namespace ludyn::language
