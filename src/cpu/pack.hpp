// The operations of math/core/number.hpp on interleaved SIMD vectors, one trajectory per lane.
// Every type depends on the instruction set, so builds for different sets share no symbol.
#pragma once

#include <type_traits>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "cpu/instructions.hpp"
#include "cpu/words.hpp"
#include "ludyn/math/core/number.hpp"

namespace ludyn::cpu {

/// `Parts` is 0, 1, ..., so that each operation is one expansion over the vectors.
template <class Real, class Parts, class Arch>
struct PackMask;
template <class Real, class Parts, class Arch>
struct PackOf;

template <class Real, int Count, class Arch = xsimd::default_arch>
using Pack = PackOf<Real, std::make_integer_sequence<int, Count>, Arch>;

// clang-format off
template <class Real, int... K, class Arch>
struct PackMask<Real, std::integer_sequence<int, K...>, Arch> {
  xsimd::batch_bool<Real, Arch> part[sizeof...(K)];

  friend PackMask operator&&(const PackMask& a, const PackMask& b) { return {(a.part[K] & b.part[K])...}; }
  friend PackMask operator||(const PackMask& a, const PackMask& b) { return {(a.part[K] | b.part[K])...}; }
  friend PackMask operator!(const PackMask& a) { return {(~a.part[K])...}; }
  friend bool any(const PackMask& a) { return xsimd::any((a.part[K] | ...)); }
};

template <class Real, int... K, class Arch>
struct PackOf<Real, std::integer_sequence<int, K...>, Arch> {
  using Pack = PackOf;
  using Batch = xsimd::batch<Real, Arch>;
  using Mask = PackMask<Real, std::integer_sequence<int, K...>, Arch>;
  static constexpr int kLanes = sizeof...(K) * Batch::size;

  Batch part[sizeof...(K)];

  PackOf() = default;
  PackOf(std::conditional_t<K >= 0, const Batch&, void>... parts) : part{parts.data...} {}
  template <class Scalar> requires std::is_arithmetic_v<Scalar>
  explicit PackOf(Scalar value) { ((part[K] = Batch(static_cast<Real>(value))), ...); }

  // GCC compiles the implicit copy to a memory copy.
  PackOf(const Pack& other) : part{other.part[K].data...} {}
  Pack& operator=(const Pack& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    ((part[K].data = other.part[K].data), ...);
    return *this;
  }

  static Pack load(const Real* lanes) { return {Batch::load_unaligned(lanes + K * Batch::size)...}; }
  void store(Real* lanes) const { (part[K].store_unaligned(lanes + K * Batch::size), ...); }

  friend Pack operator-(const Pack& a) { return {(-a.part[K])...}; }
  friend Pack operator+(const Pack& a, const Pack& b) { return {(a.part[K] + b.part[K])...}; }
  friend Pack operator-(const Pack& a, const Pack& b) { return {(a.part[K] - b.part[K])...}; }
  friend Pack operator*(const Pack& a, const Pack& b) { return {(a.part[K] * b.part[K])...}; }
  friend Pack operator/(const Pack& a, const Pack& b) { return {(a.part[K] / b.part[K])...}; }
  friend Mask operator==(const Pack& a, const Pack& b) { return {(a.part[K] == b.part[K])...}; }
  friend Mask operator<(const Pack& a, const Pack& b) { return {(a.part[K] < b.part[K])...}; }
  friend Mask operator<=(const Pack& a, const Pack& b) { return {(a.part[K] <= b.part[K])...}; }
  friend Mask operator>(const Pack& a, const Pack& b) { return b < a; }
  friend Mask operator>=(const Pack& a, const Pack& b) { return b <= a; }

  friend Pack select(const Mask& m, const Pack& a, const Pack& b) { return {xsimd::select(m.part[K], a.part[K], b.part[K])...}; }
  friend Pack fma(const Pack& a, const Pack& b, const Pack& c) { return {instructions::multiply_add(a.part[K], b.part[K], c.part[K])...}; }
  friend Pack min(const Pack& a, const Pack& b) { return {xsimd::min(a.part[K], b.part[K])...}; }
  friend Pack max(const Pack& a, const Pack& b) { return {xsimd::max(a.part[K], b.part[K])...}; }
  friend Pack abs(const Pack& a) { return {xsimd::abs(a.part[K])...}; }
  friend Pack sqrt(const Pack& a) { return {xsimd::sqrt(a.part[K])...}; }
  friend Pack pin_in_register(const Pack& a) { return {instructions::pin_in_register(a.part[K])...}; }
  friend Pack reciprocal(const Pack& a) { return Pack(1) / a; }

  friend Pack exp2(const Pack& a) { return compute_exp2(a); }
  friend Pack log2(const Pack& a) { return compute_log2(a); }
  friend Pack log2_1p(const Pack& a) { return compute_log2_1p(a); }

  // For elementary.hpp.
#ifdef __AVX512DQ__
  friend Pack scale(const Pack& a, const Pack& b) { return {instructions::scale(a.part[K], b.part[K])...}; }
  friend Pack exponent(const Pack& a) { return {instructions::exponent(a.part[K])...}; }
  friend Pack table_fraction(const Pack& a) { return {instructions::table_fraction(a.part[K])...}; }
  friend Pack table_power(const Pack& a) { return {instructions::table_power(a.part[K])...}; }
#else
  friend Pack floor(const Pack& a) { return {xsimd::floor(a.part[K])...}; }
  friend Pack bit_or(const Pack& a, const Pack& b) { return {(a.part[K] | b.part[K])...}; }
  friend Pack bits_to_exponent(const Pack& a) { return {instructions::shift_by_mantissa<true>(a.part[K])...}; }
  friend Pack bits_from_exponent(const Pack& a) { return {instructions::shift_by_mantissa<false>(a.part[K])...}; }
#endif

  // These are long, so they are not inlined.
  [[gnu::noinline, gnu::flatten]] friend Pack log(const Pack& a) { return {xsimd::log(a.part[K])...}; }
  [[gnu::noinline, gnu::flatten]] friend Pack log1p(const Pack& a) { return {xsimd::log1p(a.part[K])...}; }
  [[gnu::noinline, gnu::flatten]] friend Pack expm1(const Pack& a) { return {xsimd::expm1(a.part[K])...}; }
  [[gnu::noinline, gnu::flatten]] friend Pack sin(const Pack& a) { return {xsimd::sin(a.part[K])...}; }
  [[gnu::noinline, gnu::flatten]] friend Pack asin(const Pack& a) { return {xsimd::asin(a.part[K])...}; }
  // clang-format on
};

}  // namespace ludyn::cpu

template <class Lane, class Parts, class Arch>
struct ludyn::math::Traits<ludyn::cpu::PackOf<Lane, Parts, Arch>> {
  using Pack = cpu::PackOf<Lane, Parts, Arch>;
  using Real = Lane;
  using Wide = cpu::Pack<double, Parts::size() * sizeof(double) / sizeof(Lane), Arch>;
  using Primal = Pack;
  using Mask = typename Pack::Mask;
  using Words = cpu::WordPack<Parts, Arch>;
  static constexpr int kLanes = Pack::kLanes;

  static Pack convert(const Pack& value) { return value; }
  template <class From>
  static Pack convert(const From& value) {
    RealOf<From> from[kLanes];
    Real to[kLanes];
    value.store(from);
    for (int lane = 0; lane < kLanes; ++lane) to[lane] = static_cast<Real>(from[lane]);
    return Pack::load(to);
  }
  static Pack load(const Real* lanes) { return Pack::load(lanes); }
  static Real& lane(Pack& value, int lane) { return reinterpret_cast<Real*>(&value)[lane]; }
};
