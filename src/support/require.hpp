#pragma once

#include <fmt/format.h>

#include <cmath>

#include "ludyn/error.hpp"

namespace ludyn {

/// Throws InputError with the formatted message unless `condition` holds.
template <class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

inline void require_positive(double value, std::string_view option) {
  require(value > 0 && std::isfinite(value), "{} is {}, but must be positive and finite", option,
          value);
  require(value >= 1e-300, "{} is {}, too near the limits of f64; change the units", option, value);
}

}  // namespace ludyn
