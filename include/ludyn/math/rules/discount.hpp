// Formulas for discounted scores, y' = v - alpha y.
#pragma once

#include "ludyn/math/core/dual.hpp"

namespace ludyn::math {

/// (1 - fraction) x, without cancellation for a small `fraction`. It preserves x = -infinity.
template <class T>
LUDYN_FN T apply_discount(const T& x, const T& fraction) {
  return fma(T(0) - fraction, max(x, T(-kHuge<T>)), x);
}
template <class T>
LUDYN_FN Dual<T> apply_discount(const Dual<T>& x, const T& fraction) {
  return Dual<T>::from_components(apply_discount(x.value, fraction), [&](int d) {
    return fma(T(0) - fraction, x.tangent[d], x.tangent[d]);
  });
}

/// 1 - (1 - fraction) (1 - next_fraction).
template <class T>
LUDYN_FN T compose_discounts(const T& fraction, const T& next_fraction) {
  return fma(next_fraction, T(1) - fraction, fraction);
}

inline constexpr double kMaxSeriesArgument = 0.6;

template <int N>
inline constexpr double kInverseFactorial = kInverseFactorial<N - 1> / N;
template <>
inline constexpr double kInverseFactorial<0> = 1;

/// (e^z - 1) / z by its Taylor series, accurate to rounding for |z| <= kMaxSeriesArgument.
template <class T>
LUDYN_FN T compute_exprel(const T& z) {
  constexpr int kTerms = sizeof(RealOf<T>) == 4 ? 8 : 15;
  T sum(kInverseFactorial<kTerms>);
  for_each(Fixed<kTerms - 1>{},
           [&](auto k) { sum = fma(sum, z, T(kInverseFactorial<kTerms - 1 - decltype(k){}>)); });
  return sum;
}

/// The score (x^k - 1) / k of a probability x > 0, using only operations that the JIT can trace.
template <class T>
LUDYN_FN T compute_support_score(bool entropic, const T& k, const T& x) {
  const T log_x = log2(max(x, T(1 / kHuge<T>))) * T(1 / kLog2E);
  if (entropic) return log_x;
  const T z = k * log_x;
  return select(square(z) < T(kMaxSeriesArgument * kMaxSeriesArgument), log_x * compute_exprel(z),
                (exp(z) - T(1)) * reciprocal(k));
}

}  // namespace ludyn::math
