// The elementwise functions of programs, for any argument, from operations that the JIT can trace.
#pragma once

#include "ludyn/math/program/instruction.hpp"
#include "ludyn/math/rules/discount.hpp"

namespace ludyn::math {

/// exp2, which overflows to infinity.
template <class T>
LUDYN_FN T compute_unbounded_exp2(const T& x) {
  const T max_exponent(sizeof(RealOf<T>) == 4 ? 127.9 : 1023.9);
  return select(x < max_exponent, exp2(x), x * T(infinity()));
}

/// log2, which is NaN for a negative number or NaN.
template <class T>
LUDYN_FN T compute_checked_log2(const T& x) {
  return select(x > T(-1 / kHuge<T>), log2(max(x, T(0))), T(not_a_number()));
}

template <class T>
LUDYN_FN T compute_expm1(const T& x) {
  return select(square(x) < T(kMaxSeriesArgument * kMaxSeriesArgument), x * compute_exprel(x),
                compute_unbounded_exp2(x * T(kLog2E)) - T(1));
}

/// The nearest integer. Adding `shift` rounds the fraction away.
template <class T>
LUDYN_FN T round_to_integer(const T& x) {
  const T shift(1.5 / kEpsilon<T>);
  return select(square(x) < square(T(0.5 / kEpsilon<T>)), (x + shift) - shift, x);
}

/// sin(2 pi turns), by the Taylor series after reflecting the angle into [-pi / 2, pi / 2].
template <class T>
LUDYN_FN T compute_sine(const T& turns) {
  constexpr int kLastTerm = sizeof(RealOf<T>) == 4 ? 6 : 10;
  const T reduced = turns - round_to_integer(turns);
  const T reflected = select(reduced > T(0.25), T(0.5) - reduced,
                             select(reduced < T(-0.25), T(-0.5) - reduced, reduced));
  const T x = reflected * T(2 * kPi);
  const T negated_square = T(0) - square(x);
  T sum(kInverseFactorial<2 * kLastTerm + 1>);
  for_each(Fixed<kLastTerm>{}, [&](auto k) {
    sum = fma(sum, negated_square, T(kInverseFactorial<2 * (kLastTerm - decltype(k){}) - 1>));
  });
  return x * sum;
}

/// Applies an elementwise opcode, which ignores the operands that it does not have.
template <int Code, class T>
LUDYN_FN T apply_elementwise(const T& a, const T& b, const T& c, const T& d) {
  // clang-format off
  if constexpr (Code == kCopy) return a;
  else if constexpr (Code == kAdd) return a + b;
  else if constexpr (Code == kSubtract) return a - b;
  else if constexpr (Code == kMultiply) return a * b;
  else if constexpr (Code == kDivide) return a / b;
  else if constexpr (Code == kMultiplyAdd) return fma(a, b, c);
  else if constexpr (Code == kMinimum) return min(a, b);
  else if constexpr (Code == kMaximum) return max(a, b);
  else if constexpr (Code == kSquareRoot) return sqrt(a);
  else if constexpr (Code == kExp2) return compute_unbounded_exp2(a);
  else if constexpr (Code == kLog2) return compute_checked_log2(a);
  else if constexpr (Code == kExpm1) return compute_expm1(a);
  else if constexpr (Code == kSine) return compute_sine(a);
  else if constexpr (Code == kRound) return round_to_integer(a);
  else return select(a < b, c, d);
  // clang-format on
}

}  // namespace ludyn::math
