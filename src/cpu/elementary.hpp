// Short exp2 and log2 implementations for packs and traced numbers. They dominate a step's cost,
// and a general library doubles it by handling special cases that cannot occur here.
//
// With AVX-512, T provides `scale`, `exponent`, `table_fraction` and `table_power` as instructions.
// Otherwise it provides `floor`, `bit_or`, and shifts by the mantissa width.
#pragma once

#include <limits>

#include "ludyn/math/core/number.hpp"

namespace ludyn::cpu {

/// A table of 2^(j / n) fills two AVX-512 vectors: n = 32 in f32, and 16 in f64.
template <class Real>
inline constexpr int kTableBits = sizeof(Real) == 4 ? 5 : 4;

alignas(64) inline constexpr float kExp2TableF32[32] = {
    1.0F,       1.0218972F, 1.0442737F, 1.0671405F, 1.0905077F, 1.1143868F, 1.1387886F, 1.1637249F,
    1.1892071F, 1.2152474F, 1.2418578F, 1.269051F,  1.2968396F, 1.3252367F, 1.3542556F, 1.38391F,
    1.4142135F, 1.4451808F, 1.4768262F, 1.5091645F, 1.5422108F, 1.5759809F, 1.6104903F, 1.6457555F,
    1.6817929F, 1.7186193F, 1.7562522F, 1.7947091F, 1.8340081F, 1.8741677F, 1.9152066F, 1.9571441F};
alignas(64) inline constexpr double kExp2TableF64[16] = {1.0,
                                                         1.0442737824274138,
                                                         1.0905077326652577,
                                                         1.1387886347566916,
                                                         1.189207115002721,
                                                         1.241857812073484,
                                                         1.2968395546510096,
                                                         1.3542555469368927,
                                                         1.4142135623730951,
                                                         1.4768261459394993,
                                                         1.5422108254079407,
                                                         1.6104903319492543,
                                                         1.681792830507429,
                                                         1.7562521603732995,
                                                         1.8340080864093424,
                                                         1.9152065613971474};

/// Adding this to x, rounding down, leaves floor(n x) in the lowest bits.
template <class Real>
inline constexpr double kTableShifter = 1.5 / math::kEpsilon<Real> / (1 << kTableBits<Real>);

#ifndef __AVX512DQ__

template <class T>
inline constexpr int kBias = std::numeric_limits<math::RealOf<T>>::max_exponent - 1;

/// Adding this to an integer leaves that integer in the lowest bits.
template <class T>
inline constexpr double kShifter = 1 / math::kEpsilon<T>;

/// Clamps x from below to the exponent whose biased form is 0, for which 2^x evaluates to 0.
template <class T>
T clamp_exponent(const T& x) {
  return max(T(-kBias<T>), x);
}

/// x - floor(x), and 0 for -inf.
template <class T>
T fraction(const T& x) {
  return clamp_exponent(x) - floor(clamp_exponent(x));
}

/// value * 2^floor(x). The result must not overflow.
template <class T>
T scale(const T& value, const T& x) {
  return value * bits_to_exponent(floor(clamp_exponent(x)) + T(kShifter<T> + kBias<T>));
}

/// floor(log2 x), for positive x.
template <class T>
T exponent(const T& x) {
  return bit_or(bits_from_exponent(x), T(kShifter<T>)) - T(kShifter<T> + kBias<T>);
}

#endif

using math::horner;

/// 2^x, with relative error below 2 epsilon. x may be -inf, but the result must not overflow.
template <class T>
T compute_exp2(const T& x) {
  constexpr bool kIsF32 = sizeof(math::RealOf<T>) == 4;
#ifdef __AVX512DQ__
  // With j = floor(n x), these are x - j / n and 2^((j mod n) / n).
  const T r = table_fraction(x);
  const T power = table_power(x);
  const T slope =
      kIsF32 ? horner(r, 0.24265269064306297, 0.6931237316710579)
             : horner(r, 0.00015692444190046448, 0.0013331520045529266, 0.009618135722740813,
                      0.0555041085678426, 0.24022650695962044, 0.6931471805599448);
  return scale(fma(power * r, slope, power), x);
#else
  const T r = fraction(x);
  return scale(kIsF32 ? horner(r, 0.0018671323278093839, 0.009017024015470946, 0.0557999193407739,
                               0.24016444762421785, 0.6931513121467521, 1.0)
                      : horner(r, 9.935328460086442e-09, 9.469650303209945e-08,
                               1.3310801215890143e-06, 1.5244895720985592e-05,
                               0.0001540393974465658, 0.0013333544569675347, 0.009618129384471097,
                               0.05550410863258449, 0.2402265069609468, 0.693147180559909, 1.0),
               x);
#endif
}

/// log2(u) for u >= 0, with relative error below 3 epsilon. subtract_one(p) returns u p - 1, for
/// the power of two p that brings u p nearest to 1.
template <class T, class SubtractOne>
T log2_by_polynomial(const T& u, const SubtractOne& subtract_one) {
  const T integer_part = exponent(u * T(1.4142135623730951));
  const T f = subtract_one(scale(T(1), T(0) - integer_part));
  const T s = f / (f + T(2));  // log(1 + f) = 2 atanh s
  const T ratio = [&] {
    if constexpr (sizeof(math::RealOf<T>) == 4) {
      return horner(s * s, 0.43171769745887384, 0.5767151860190234, 0.96179883880211,
                    2.8853900798033365);
    } else {
      return horner(s * s, 0.2429160853987535, 0.2614442493522915, 0.32061638813224547,
                    0.4121984020482752, 0.5770780172463286, 0.9617966939243345, 2.885390081777927);
    }
  }();
  const T infinity(math::infinity());
  return select(u > T(0), select(u < infinity, fma(s, ratio, integer_part), u),
                T(-math::infinity()));
}

template <class T>
T compute_log2(const T& x) {
  return log2_by_polynomial(x, [&](const T& power) { return fma(x, power, T(-1)); });
}

template <class T>
T compute_log2_1p(const T& x) {
  return log2_by_polynomial(T(1) + x, [&](const T& power) { return fma(x, power, power - T(1)); });
}

}  // namespace ludyn::cpu
