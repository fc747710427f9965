// The primitive operations of all formulas, for float and double. SIMD packs provide the same
// functions, so formulas use masks and `select` instead of branches.
#pragma once

#include "ludyn/math/core/portable.hpp"

#ifdef LUDYN_STEP_KERNEL
#include "ludyn/math/core/device_f64.hpp"
#endif

namespace ludyn::math {

struct Word;

/// `Real` is T's lane type, `Wide` has T's lanes in f64, `Primal` is T without derivatives, and
/// `Mask` is the result of a comparison.
template <class T>
struct Traits {
  using Real = T;
  using Wide = double;
  using Primal = T;
  using Mask = bool;
  using Words = Word;  ///< see philox.hpp
  static constexpr int kLanes = 1;

  template <class From>
  LUDYN_FN static T convert(From value) {
    return static_cast<T>(value);
  }
  LUDYN_FN static T load(const Real* lanes) { return *lanes; }
  LUDYN_FN static Real& lane(T& value, int) { return value; }
};

template <class T>
using RealOf = typename Traits<T>::Real;
template <class T>
using WideOf = typename Traits<T>::Wide;
template <class T>
using PrimalOf = typename Traits<T>::Primal;
template <class T>
using MaskOf = typename Traits<T>::Mask;

template <class T>
LUDYN_FN WideOf<T> widen(const T& value) {
  return Traits<WideOf<T>>::convert(value);
}
template <class T>
LUDYN_FN T narrow(const WideOf<T>& value) {
  return Traits<T>::convert(value);
}

/// The T whose lanes are value(0), value(1), ...
template <class T, class Value>
LUDYN_FN T generate_lanes(const Value& value) {
  RealOf<T> lanes[Traits<T>::kLanes];
  for (int lane = 0; lane < Traits<T>::kLanes; ++lane) lanes[lane] = value(lane);
  return Traits<T>::load(lanes);
}

/// x without its derivatives, if it has any.
template <class T>
LUDYN_FN const T& get_primal(const T& x) {
  return x;  // NOLINT(bugprone-return-const-ref-from-parameter): a copy of a pack is not free
}

template <class T>
inline constexpr RealOf<T> kEpsilon = sizeof(RealOf<T>) == 4 ? 0x1p-23 : 0x1p-52;
inline constexpr double kLog2E = 1.4426950408889634;
/// A finite bound on the magnitude of any score that affects a strategy.
template <class T>
inline constexpr RealOf<T> kHuge = sizeof(RealOf<T>) == 4 ? 1e36 : 1e300;
inline constexpr double kPi = 3.141592653589793;
inline constexpr int kMaxFixedPointIterations = 64;

#ifdef __CUDA_ARCH__
#define LUDYN_LIBM(name) ::name
LUDYN_FN double infinity() { return __longlong_as_double(0x7FF0000000000000); }
LUDYN_FN double not_a_number() { return __longlong_as_double(0x7FF8000000000000); }

// One special-function instruction each, within 2 and 1 ulp. Subnormals are flushed to zero.
LUDYN_FN float exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
LUDYN_FN float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
// Without this barrier, NVRTC saves a register by repeating an f64-to-f32 conversion at each use.
LUDYN_FN float pin_in_register(float x) {
  asm volatile("" : "+f"(x));
  return x;
}
LUDYN_FN Index pin_in_register(Index x) {
  asm volatile("" : "+l"(x));
  return x;
}
#else
#define LUDYN_LIBM(name) __builtin_##name
LUDYN_FN double infinity() { return __builtin_huge_val(); }
LUDYN_FN double not_a_number() { return __builtin_nan(""); }
LUDYN_FN float exp2(float x) { return __builtin_exp2f(x); }
LUDYN_FN float reciprocal(float x) { return 1 / x; }
#endif
#if defined(LUDYN_STEP_KERNEL) && defined(__CUDA_ARCH__)
LUDYN_FN double exp2(double x) { return compute_table_exp2(x); }
LUDYN_FN double reciprocal(double x) { return compute_iterated_reciprocal(x); }
LUDYN_FN double log2(double x) { return compute_series_log2(x, 0); }
LUDYN_FN double log2_1p(double x) { return compute_series_log2(x, 1); }
#else
LUDYN_FN double exp2(double x) { return LUDYN_LIBM(exp2)(x); }
LUDYN_FN double reciprocal(double x) { return 1 / x; }
LUDYN_FN double log2(double x) { return LUDYN_LIBM(log2)(x); }
LUDYN_FN double log2_1p(double x) { return LUDYN_LIBM(log1p)(x) * kLog2E; }
#endif
LUDYN_FN float log2(float x) { return LUDYN_LIBM(log2f)(x); }
LUDYN_FN float log2_1p(float x) { return LUDYN_LIBM(log1pf)(x) * static_cast<float>(kLog2E); }

#define LUDYN_SCALAR_FUNCTIONS(Real, f)                                             \
  LUDYN_FN Real fma(Real a, Real b, Real c) { return LUDYN_LIBM(fma##f)(a, b, c); } \
  LUDYN_FN Real min(Real a, Real b) { return LUDYN_LIBM(fmin##f)(a, b); }           \
  LUDYN_FN Real max(Real a, Real b) { return LUDYN_LIBM(fmax##f)(a, b); }           \
  LUDYN_FN Real abs(Real x) { return LUDYN_LIBM(fabs##f)(x); }                      \
  LUDYN_FN Real sqrt(Real x) { return LUDYN_LIBM(sqrt##f)(x); }                     \
  LUDYN_FN Real log(Real x) { return LUDYN_LIBM(log##f)(x); }                       \
  LUDYN_FN Real log1p(Real x) { return LUDYN_LIBM(log1p##f)(x); }                   \
  LUDYN_FN Real expm1(Real x) { return LUDYN_LIBM(expm1##f)(x); }                   \
  LUDYN_FN Real sin(Real x) { return LUDYN_LIBM(sin##f)(x); }                       \
  LUDYN_FN Real asin(Real x) { return LUDYN_LIBM(asin##f)(x); }                     \
  LUDYN_FN Real select(bool mask, Real if_true, Real if_false) { return mask ? if_true : if_false; }
LUDYN_SCALAR_FUNCTIONS(float, f)
LUDYN_SCALAR_FUNCTIONS(double, )
#undef LUDYN_SCALAR_FUNCTIONS
#undef LUDYN_LIBM

/// Whether any lane is set. A loop conditioned on this must not modify its finished lanes.
LUDYN_FN bool any(bool mask) {
#ifdef LUDYN_THREAD_GROUPS
  return (LUDYN_THREAD_GROUPS > 1 ? __syncthreads_or(mask) : __any_sync(~0U, mask)) != 0;
#else
  return mask;
#endif
}

/// Iterates x = update(x) until no lane changes. Results are the side effects of `update`, which
/// must be idempotent in converged lanes.
template <class T, class Update>
LUDYN_FN void iterate_to_fixed_point(T x, const Update& update) {
  LUDYN_NO_UNROLL
  for (int iteration = 0; iteration < kMaxFixedPointIterations; ++iteration) {
    const T next = update(x);
    if (!any(next < x || next > x)) break;
    x = next;
  }
}

/// An optimization barrier that keeps x in a register across several uses.
template <class T>
LUDYN_FN T pin_in_register(const T& x) {
  return x;
}

template <class T>
LUDYN_FN T exp(const T& x) {
  return exp2(x * T(kLog2E));
}

template <class T>
LUDYN_FN T square(const T& x) {
  return x * x;
}

/// 1 where the mask is set, and 0 elsewhere.
template <class T>
LUDYN_FN T indicator(const MaskOf<T>& mask) {
  return select(mask, T(1), T(0));
}

/// Evaluates a polynomial in x, given its coefficients in descending order of degree.
template <class T, class... Lower>
LUDYN_FN T horner(const T& x, double highest, Lower... lower) {
  T sum(highest);
  ((sum = fma(sum, x, T(lower))), ...);
  return sum;
}

template <class T>
LUDYN_FN MaskOf<T> is_finite(const T& x) {
  return abs(x) < T(infinity());
}

}  // namespace ludyn::math
