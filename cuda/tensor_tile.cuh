// The tensor-core product of a 16 x 16 tile of payoffs and the probabilities of 8 trajectories.
//
// Lane 4 g + t holds trajectory g's probabilities of columns 4 t + e, for e < 4, and receives its
// payoffs of rows 4 t + e. Each precision maps that to the operand layouts of the PTX manual's
// "Matrix Fragments for mma". A tile is stored as [word][lane].
#pragma once

#include "group_layout.hpp"

namespace ludyn::cuda {

template <class Real>
struct TensorTile;

/// An f32 value is split into two f16 halves, high + 2^-11 low, which keep 23 of its 24 bits.
/// Values are scaled to below 2^15, so only those under 2^-28 of the largest lose bits.
///
/// The probabilities are the A operand, with the high halves in rows 0 to 7 and the low halves in
/// rows 8 to 15. The payoffs are the B operand, so the product has the layout of the probabilities.
template <>
struct TensorTile<float> {
  using Word = uint4;
  static constexpr int kWordCount = 2;
  static constexpr int kOperandWordCount = 1;

  /// payoff(row, column) must be below 4 in magnitude.
  template <class Payoff>
  LUDYN_FN static Word arrange_word(int word, int lane, const Payoff& payoff) {
    const int row = lane / 8 * 4 + 2 * word + lane / 4 % 2;
    float values[4];
    for (int e = 0; e < 4; ++e) values[e] = payoff(row, lane % 4 * 4 + e);
    Word halves;
    make_operand(values, 1, &halves);
    return {halves.x, halves.z, halves.y, halves.w};
  }

  /// The power of two by which to divide values of at most `magnitude`.
  LUDYN_FN static float select_unit(float magnitude) {
    return __uint_as_float(__float_as_uint(::fmaxf(magnitude, 0x1p-64F)) & 0x7F800000);
  }

  /// Each |x[e]| must be below 2 `unit`.
  LUDYN_FN static void make_operand(const float* x, float unit, Word* operand) {
    const float scale = kScale * __uint_as_float(0x7F000000 - __float_as_uint(unit));
    split_pair(x[0], x[1], scale, operand->x, operand->y);
    split_pair(x[2], x[3], scale, operand->z, operand->w);
  }

  /// Adds the product of TileCount tiles of one row and their operands to `sums`. Tensor cores
  /// truncate their sums, so these short ones are then added with rounding.
  template <int TileCount>
  LUDYN_FN static void accumulate(const Word* tiles, const Word* operands, float unit,
                                  float* sums) {
    for (int word = 0; word < kWordCount; ++word) {
      float high[4] = {};
      float low[4] = {};
      for (int tile = 0; tile < TileCount; ++tile) {
        const Word payoffs = load_word(tiles + (tile * kWordCount + word) * kWarpLanes);
        multiply_add(high, operands[tile], payoffs.x, payoffs.y);
        multiply_add(low, operands[tile], payoffs.z, payoffs.w);
      }
      for (int e = 0; e < 2; ++e) {
        float& sum = sums[2 * word + e];
        sum = ::fmaf(::fmaf(high[2 + e] + low[e], 1 / kLowScale, high[e]),
                     unit * (1 / (kScale * kScale)), sum);
      }
    }
  }

  LUDYN_FN static void convert_sums(float*) {}

 private:
  static constexpr float kScale = 0x1p14F;
  static constexpr float kLowScale = 0x1p11F;

  LUDYN_FN static void split_pair(float first, float second, float scale, unsigned& high,
                                  unsigned& low) {
    const auto round_pair = [](float a, float b) {
      unsigned pair;
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(b), "f"(a));
      return pair;
    };
    high = round_pair(first * scale, second * scale);
    float first_high, second_high;
    asm("{.reg .b16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b;}"
        : "=f"(first_high), "=f"(second_high)
        : "r"(high));
    low = round_pair(::fmaf(first, scale, -first_high) * kLowScale,
                     ::fmaf(second, scale, -second_high) * kLowScale);
  }

  // ptxas would keep the results of plain loads for the next product, and spill them.
  LUDYN_FN static Word load_word(const Word* address) {
    Word word;
    asm volatile("ld.relaxed.cta.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(word.x), "=r"(word.y), "=r"(word.z), "=r"(word.w)
                 : "l"(address));
    return word;
  }

  LUDYN_FN static void multiply_add(float (&c)[4], const Word& a, unsigned b0, unsigned b1) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
  }
};

/// The payoffs are the A operand and the probabilities the B operand, because only products of 16
/// rows reach the peak rate. The product is then transposed.
template <>
struct TensorTile<double> {
  using Word = double2;
  static constexpr int kWordCount = 4;
  static constexpr int kOperandWordCount = 2;

  template <class Payoff>
  LUDYN_FN static Word arrange_word(int word, int lane, const Payoff& payoff) {
    const int row = lane / 4 % 4 * 4 + lane / 16;
    return {payoff(row, lane % 4 * 4 + word), payoff(row + 2, lane % 4 * 4 + word)};
  }

  LUDYN_FN static void make_operand(const double* x, double /*unit*/, Word* operand) {
    operand[0] = {x[0], x[1]};
    operand[1] = {x[2], x[3]};
  }

  template <int TileCount>
  LUDYN_FN static void accumulate(const Word* tiles, const Word* operands, double /*unit*/,
                                  double* sums) {
    for (int word = 0; word < TileCount * kWordCount; ++word) {
      multiply_add(sums, load_word(tiles + word * kWarpLanes),
                   word % 2 == 0 ? operands[word / 2].x : operands[word / 2].y);
    }
  }

  /// Lane 4 g + t holds rows g and g + 8 of the product, for trajectories 2 t and 2 t + 1.
  LUDYN_FN static void convert_sums(double* sums) {
    const int lane = threadIdx.x % kWarpLanes;
    const bool is_upper = lane >= 16;
    const bool is_odd = lane / 4 % 2 != 0;
    const int source = lane % 4 * 4 + lane / 8 + (is_odd ? 16 : 0);
    for (int e = 0; e < 4; e += 2) {
      const double first = __shfl_sync(~0U, is_upper ? sums[e + 1] : sums[e], source);
      const double second = __shfl_sync(~0U, is_upper ? sums[e] : sums[e + 1], source ^ 16);
      sums[e] = is_odd ? second : first;
      sums[e + 1] = is_odd ? first : second;
    }
  }

 private:
  LUDYN_FN static Word load_word(const Word* address) {
    Word word;
    asm volatile("ld.relaxed.cta.global.v2.f64 {%0, %1}, [%2];"
                 : "=d"(word.x), "=d"(word.y)
                 : "l"(address));
    return word;
  }

  LUDYN_FN static void multiply_add(double* c, const Word& a, double b) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a.x), "d"(a.y), "d"(b));
#else
    for (int e = 0; e < 4; e += 2) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                   : "+d"(c[e]), "+d"(c[e + 1])
                   : "d"(e == 0 ? a.x : a.y), "d"(b));
    }
#endif
  }
};

}  // namespace ludyn::cuda
