// Branch-free f64 exp2, log2 and reciprocal for a GPU's step loops. libdevice's functions and the
// IEEE division contain branches, which keep the evaluations of one step from overlapping.
#pragma once

#include "ludyn/math/core/portable.hpp"

namespace ludyn::math {

/// The coefficients are in descending order of degree. They are in constant memory, since a literal
/// costs two moves at each use.
template <int N>
__device__ __forceinline__ double evaluate_polynomial(const double (&coefficients)[N], double x) {
  double sum = coefficients[0];
  LUDYN_UNROLL
  for (int k = 1; k < N; ++k) sum = ::fma(sum, x, coefficients[k]);
  return sum;
}

// 2^x = 2^(k / N) 2^r, for a table of N entries and |r| <= 1 / (2 N). The coefficients are those of
// the minimax polynomial of (2^r - 1) / r.
#ifdef LUDYN_THREAD_GROUPS
// These kernels are bound by loads, and 16 entries have no bank conflicts.
inline constexpr int kExp2TableBits = 4;
__constant__ double kExp2Coefficients[] = {0.00015403723980749256, 0.0013333781576784268,
                                           0.009618129106919537,   0.0555041086566393,
                                           0.24022650695910075,    0.6931471805599457};
#else
inline constexpr int kExp2TableBits = 8;
__constant__ double kExp2Coefficients[] = {0.009618129695226546, 0.05550411375117056,
                                           0.24022650695910044, 0.6931471805599428};
#endif
inline constexpr int kExp2TableSize = 1 << kExp2TableBits;
/// Shifts k to the position at which k / N is the exponent of a double's high word.
inline constexpr int kExp2IndexShift = 20 - kExp2TableBits;

/// 2^(j / N), minus j << kExp2IndexShift in the high word.
__shared__ double exp2_table[kExp2TableSize];

/// All threads of a block must call this before `compute_table_exp2`.
__device__ __forceinline__ void initialize_exp2_table() {
  LUDYN_NO_UNROLL
  for (int j = threadIdx.x; j < kExp2TableSize; j += blockDim.x) {
    // One Newton step on y^N = 2^j, with y^N in double-double, rounds y correctly.
    const double y = ::exp2(j * (1.0 / kExp2TableSize));
    double high = y;
    double low = 0;
    for (int bit = 0; bit < kExp2TableBits; ++bit) {
      const double square = __dmul_rn(high, high);
      low = ::fma(2 * high, low, ::fma(high, high, -square));
      high = square;
    }
    const double unit = __hiloint2double((1023 - j) << 20, 0);
    const double excess = ::fma(low, unit, ::fma(high, unit, -1.0));
    const double entry = ::fma(excess * (-1.0 / kExp2TableSize), y, y);
    exp2_table[j] =
        __hiloint2double(__double2hiint(entry) - (j << kExp2IndexShift), __double2loint(entry));
  }
  __syncthreads();
}

/// 2^x, within 1 ulp if it is a normal number. It is exactly 0 for x <= -1023, and not finite for
/// NaN or x > 1023.9.
__device__ __forceinline__ double compute_table_exp2(double x) {
  constexpr Bits32 kMinHighWord = 0xC08FF800;  // -1023
  constexpr Bits32 kMinusInfinityHighWord = 0xFFF00000;
  constexpr int kMaxHighWord = 0x40900000;  // 1024
  constexpr double kRoundingShift = 0x1.8p52 / kExp2TableSize;
  // Clamping the high word needs no f64 instruction. A NaN with its sign set passes unchanged.
  const int high = __double2hiint(x);
  const bool underflows = high - kMinHighWord <= kMinusInfinityHighWord - kMinHighWord;
  x = __hiloint2double(underflows ? kMinHighWord : ::min(high, kMaxHighWord), __double2loint(x));

  const double shifted = x + kRoundingShift;
  const double r = x - (shifted - kRoundingShift);
  const Bits32 k = __double2loint(shifted);
  const double sum = evaluate_polynomial(kExp2Coefficients, r);
  const double entry = exp2_table[k % kExp2TableSize];
  const double scale =
      __hiloint2double(__double2hiint(entry) + (k << kExp2IndexShift), __double2loint(entry));
  return ::fma(scale, r * sum, scale);
}

/// 1 / x within 1 ulp, by one cubic iteration. Subnormals are flushed to zero.
__device__ __forceinline__ double compute_iterated_reciprocal(double x) {
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double residual = ::fma(-x, estimate, 1.0);
  const double correction = ::fma(residual, residual, residual);
  // For x = 0 or infinity the estimate is exact, and the correction is not finite. Its high word is
  // then an f32 NaN, which fminf replaces with a positive number.
  const float high = ::fminf(__int_as_float(__double2hiint(correction)), 1);
  return ::fma(estimate, __hiloint2double(__float_as_int(high), __double2loint(correction)),
               estimate);
}

/// The minimax polynomial of log2((1 + s) / (1 - s)) / s, in s^2.
__constant__ double kLog2Coefficients[] = {
    0.2429160853987535, 0.2614442493522915, 0.32061638813224547, 0.4121984020482752,
    0.5770780172463286, 0.9617966939243345, 2.885390081777927};

/// log2(x + offset) for an `offset` of 0 or 1, within 3 ulp below 2^1022. It is -infinity if the
/// sum is below the normal range, and passes infinity and NaN unchanged.
__device__ __forceinline__ double compute_series_log2(double x, double offset) {
  constexpr int kRootHalfHighWord = 0x3FE6A09E;
  const double u = offset == 0 ? x : x + offset;
  // u = 2^exponent (1 + f), with 1 + f in [sqrt(1/2), sqrt(2)].
  const int exponent = static_cast<int>(__double2hiint(u) - Bits32{kRootHalfHighWord}) >> 20;
  const double power = __hiloint2double((1023 - exponent) << 20, 0);
  const double f = ::fma(x, power, offset == 0 ? -1 : power - 1);
  const double s = f * compute_iterated_reciprocal(f + 2);
  const double result =
      ::fma(s, evaluate_polynomial(kLog2Coefficients, s * s), static_cast<double>(exponent));
  const bool is_normal = __double2hiint(u) - 0x00100000U < 0x7FE00000U;
  const double special = u < 0x1p-1022 ? __hiloint2double(0xFFF00000, 0) : u;
  // A conditional expression would become a branch around the polynomial.
  double selected;
  asm("{.reg .pred p; setp.ne.s32 p, %3, 0; selp.f64 %0, %1, %2, p;}"
      : "=d"(selected)
      : "d"(result), "d"(special), "r"(int{is_normal}));
  return selected;
}

}  // namespace ludyn::math
