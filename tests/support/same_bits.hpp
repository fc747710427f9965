#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ludyn/array.hpp"

namespace ludyn::test {

/// Compares arrays bitwise, whether they are in memory or on disk. All NaNs are equal.
inline testing::AssertionResult have_same_bits(const Arrays& actual, const Arrays& expected) {
  const auto read_values = [](const Array& array) {
    std::vector<double> buffer(array.size());
    array.read(0, buffer);
    return buffer;
  };
  const auto get_bits = [](double x) {
    return std::isnan(x) ? 1 : std::bit_cast<std::uint64_t>(x);
  };
  if (actual.size() != expected.size() || actual.empty())
    return testing::AssertionFailure() << actual.size() << " arrays, expected " << expected.size();
  for (const auto& [name, array] : expected) {
    const Array& actual_array = actual.at(name);
    if (actual_array.shape != array.shape || actual_array.integral != array.integral ||
        !std::ranges::equal(read_values(actual_array), read_values(array), {}, get_bits, get_bits))
      return testing::AssertionFailure() << name << " differs";
  }
  return testing::AssertionSuccess();
}

}  // namespace ludyn::test
