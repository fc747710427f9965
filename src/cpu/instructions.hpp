// The few operations on one SIMD vector for which xsimd does not choose the best instruction.
#pragma once

#include <bit>
#include <limits>
#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "cpu/elementary.hpp"

namespace ludyn::cpu::instructions {

template <class Real, class Arch>
using Vector = xsimd::batch<Real, Arch>;

/// Keeps GCC from loading a vector again for each multiply-add that uses it.
template <class Real, class Arch>
Vector<Real, Arch> pin_in_register(const Vector<Real, Arch>& x) {
  auto data = x.data;
#ifdef __AVX__
  asm("" : "+v"(data));
#endif
  return data;
}

#ifdef __AVX512DQ__

inline constexpr int kFloor = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;

// xsimd 8 has no fused multiply-add for AVX-512.
template <class Real, class Arch>
Vector<Real, Arch> multiply_add(const Vector<Real, Arch>& a, const Vector<Real, Arch>& b,
                                const Vector<Real, Arch>& c) {
  if constexpr (std::is_same_v<Real, float>) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
}

/// value * 2^floor(x). The result must not overflow.
template <class Real, class Arch>
Vector<Real, Arch> scale(const Vector<Real, Arch>& value, const Vector<Real, Arch>& x) {
  if constexpr (std::is_same_v<Real, float>) {
    return _mm512_scalef_ps(value, x);
  } else {
    return _mm512_scalef_pd(value, x);
  }
}

/// floor(log2 x).
template <class Real, class Arch>
Vector<Real, Arch> exponent(const Vector<Real, Arch>& x) {
  if constexpr (std::is_same_v<Real, float>) {
    return _mm512_getexp_ps(x);
  } else {
    return _mm512_getexp_pd(x);
  }
}

/// x - floor(n x) / n for the table size n, and 0 for -inf.
template <class Real, class Arch>
Vector<Real, Arch> table_fraction(const Vector<Real, Arch>& x) {
  if constexpr (std::is_same_v<Real, float>) {
    return _mm512_reduce_ps(x, kTableBits<Real> << 4 | kFloor);
  } else {
    return _mm512_reduce_pd(x, kTableBits<Real> << 4 | kFloor);
  }
}

template <class Real, class Arch>
Vector<Real, Arch> table_power(const Vector<Real, Arch>& x) {
  const Vector<Real, Arch> shifter(kTableShifter<Real>);
  if constexpr (std::is_same_v<Real, float>) {
    const __m512i index = _mm512_castps_si512(_mm512_add_round_ps(x, shifter, kFloor));
    return _mm512_permutex2var_ps(_mm512_load_ps(kExp2TableF32), index,
                                  _mm512_load_ps(kExp2TableF32 + 16));
  } else {
    const __m512i index = _mm512_castpd_si512(_mm512_add_round_pd(x, shifter, kFloor));
    return _mm512_permutex2var_pd(_mm512_load_pd(kExp2TableF64), index,
                                  _mm512_load_pd(kExp2TableF64 + 8));
  }
}

#else

template <class Real, class Arch>
Vector<Real, Arch> multiply_add(const Vector<Real, Arch>& a, const Vector<Real, Arch>& b,
                                const Vector<Real, Arch>& c) {
  return xsimd::fma(a, b, c);
}

/// Shifts the bit pattern by the mantissa width.
template <bool Left, class Real, class Arch>
Vector<Real, Arch> shift_by_mantissa(const Vector<Real, Arch>& x) {
  constexpr int kMantissa = std::numeric_limits<Real>::digits - 1;
  const auto bits = std::bit_cast<xsimd::batch<xsimd::as_unsigned_integer_t<Real>, Arch>>(x);
  return std::bit_cast<Vector<Real, Arch>>(Left ? bits << kMantissa : bits >> kMantissa);
}

#endif

}  // namespace ludyn::cpu::instructions
