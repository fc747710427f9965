// Mergeable statistics of one result column. Sums are taken over fixed groups of trajectories and
// merged in order, so they do not depend on chunk size or thread count.
#pragma once

#include "ludyn/math/core/number.hpp"

namespace ludyn::math {

inline constexpr int kGroupSize = 1024;

/// The statistics that are reduced from a column.
enum class ReductionKind : int {
  none,
  moments,
  probabilities,  ///< moments, and a coarser histogram, as there are many such columns
  magnitudes,     ///< moments, and a histogram with bins of equal relative width
  log_weights,    ///< moments, and sums of powers of exp(value)
};

/// Statistics of a column's finite values.
struct Summary {
  double count = 0;
  double sum = 0;
  double squares = 0;  ///< of deviations from the mean
  double min = 0, max = 0;
  double power1 = 0, power2 = 0, power4 = 0;  ///< sums of exp(k (value - max))
};

/// group.sum(f) and group.max(f) reduce f(value) over a group that is padded with NaN.
template <class T, class Group>
LUDYN_FN Summary summarize(const Group& group, ReductionKind kind) {
  const auto sum = [&](const auto& f) {
    return group.sum([&](const T& value) { return select(is_finite(value), f(value), T(0)); });
  };
  const auto signed_max = [&](double sign) {
    return group.max(
        [&](const T& value) { return select(is_finite(value), T(sign) * value, T(-infinity())); });
  };
  Summary s;
  s.count = sum([](const T&) { return T(1); });
  if (s.count == 0) return s;
  s.sum = sum([](const T& value) { return value; });
  s.squares = sum([mean = T(s.sum / s.count)](const T& value) { return square(value - mean); });
  s.min = -signed_max(-1);
  s.max = signed_max(1);
  if (kind == ReductionKind::log_weights) {
    const auto power = [&](double k) {
      return sum([&](const T& value) { return exp(T(k) * (value - T(s.max))); });
    };
    s.power1 = power(1);
    s.power2 = power(2);
    s.power4 = power(4);
  }
  return s;
}

LUDYN_FN Summary summarize_value(double value) { return {1, value, 0, value, value}; }

LUDYN_FN Summary merge(const Summary& a, const Summary& b) {
  if (a.count == 0) return b;
  if (b.count == 0) return a;
  Summary s;
  s.count = a.count + b.count;
  s.sum = a.sum + b.sum;
  const double shift = b.sum / b.count - a.sum / a.count;
  s.squares = a.squares + b.squares + shift * shift * (a.count * b.count / s.count);
  s.min = min(a.min, b.min);
  s.max = max(a.max, b.max);
  if (a.power1 == 0) return s;
  const double wa = exp(a.max - s.max);
  const double wb = exp(b.max - s.max);
  s.power1 = wa * a.power1 + wb * b.power1;
  s.power2 = square(wa) * a.power2 + square(wb) * b.power2;
  s.power4 = square(square(wa)) * a.power4 + square(square(wb)) * b.power4;
  return s;
}

// Probability bins have width 2^-14 above 2^-10, and 16 per octave below.
inline constexpr int kProbabilityBins = 1 << 14;
inline constexpr double kSmallProbability = 0x1p-10;
inline constexpr int kSmallProbabilityShift = 48;
inline constexpr int kMantissaBits = 12;
inline constexpr int kBinBits = 12 + kMantissaBits;

LUDYN_FN bool has_histogram(ReductionKind kind) {
  return kind == ReductionKind::probabilities || kind == ReductionKind::magnitudes;
}

/// An order-preserving map from finite doubles to unsigned integers.
LUDYN_FN Bits64 to_ordered_bits(double value) {
  Bits64 bits = 0;
  value += 0.0;  // -0 becomes 0
#ifdef __CUDA_ARCH__
  bits = __double_as_longlong(value);
#else
  __builtin_memcpy(&bits, &value, sizeof bits);
#endif
  return value < 0 ? 0 - bits : bits | Bits64{1} << 63;
}

/// The bin of a finite value. Bins include their upper edge, so round quantiles are exact.
LUDYN_FN Bits32 find_bin(double value, ReductionKind kind) {
  if (kind == ReductionKind::magnitudes) {
    return static_cast<Bits32>((to_ordered_bits(value) - 1) >> (64 - kBinBits));
  }
  // Both bins are computed, because the branch would be unpredictable.
  const Bits64 bits = to_ordered_bits(value) - (Bits64{1} << 63);
  const Bits32 small =
      value > 0 ? static_cast<Bits32>((bits - 1) >> kSmallProbabilityShift) + 1 : 0;
  const double scaled = value * kProbabilityBins;
  const auto below = static_cast<int>(scaled);
  const Bits32 large = kProbabilityBins + below + (scaled > below ? 1 : 0);
  return value <= kSmallProbability ? small : large;
}

}  // namespace ludyn::math
