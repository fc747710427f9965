// The dependency chains that measure a device's peak arithmetic throughput.
#pragma once

#include "ludyn/math/core/loops.hpp"
#include "ludyn/math/core/number.hpp"

namespace ludyn::math {

/// The maps x -> 3x/4 + 1/4, 2^-x and 1/(1 + x). None produces subnormals, and the compiler can
/// simplify none of them (ptxas does simplify 1/(1/x)).
enum class Operation { multiply_add, exponential, reciprocal };

/// Applies `operation` `round_count` times to load(0), ..., load(ChainCount - 1). Independent
/// chains hide latency, and returning their mean prevents dead-code elimination.
template <int ChainCount, class Load>
LUDYN_FN auto run_chains(Operation operation, int round_count, const Load& load) {
  using T = decltype(load(0));
  const auto iterate = [&](const auto& map) {
    constexpr Fixed<ChainCount> kChains;
    T x[ChainCount];
    for_each(kChains, [&](int k) { x[k] = load(k); });
    for (int round = 0; round < round_count; ++round) {
      for_each(kChains, [&](int k) { x[k] = map(x[k]); });
    }
    T sum(0);
    for_each(kChains, [&](int k) { sum = sum + x[k]; });
    return sum / T(ChainCount);
  };
  if (operation == Operation::exponential) return iterate([](const T& x) { return exp2(-x); });
  if (operation == Operation::reciprocal)
    return iterate([](const T& x) { return reciprocal(T(1) + x); });
  return iterate([](const T& x) { return fma(x, T(0.75), T(0.25)); });
}

}  // namespace ludyn::math
