#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "ludyn/error.hpp"

namespace ludyn::test {

/// Matches a callable that throws an InputError whose message contains all `substrings`.
template <class... Substrings>
auto throws_input_error(const Substrings&... substrings) {
  return testing::ThrowsMessage<InputError>(testing::AllOf(testing::HasSubstr(substrings)...));
}

/// Matches a container of numbers, each within `tolerance` of its counterpart.
inline auto is_near(const std::vector<double>& expected, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

}  // namespace ludyn::test
