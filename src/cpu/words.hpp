// Philox's 32-bit words across SIMD lanes. Each occupies the low half of a 64-bit lane, as the
// widening multiply requires; the high half is ignored.
#pragma once

#include <cstring>
#include <utility>

#include "ludyn/math/core/philox.hpp"

#ifdef __SSE2__
#include <immintrin.h>
#endif

namespace ludyn::cpu {

template <class Parts, class Arch>
struct WordPack;

template <int... K, class Arch>
struct WordPack<std::integer_sequence<int, K...>, Arch> {
  static constexpr int kWidth = Arch::alignment() / sizeof(math::Bits64);
  static constexpr int kLanes = sizeof...(K) * kWidth;
  using Wide [[gnu::vector_size(8 * kWidth)]] = math::Bits64;
  using Narrow [[gnu::vector_size(4 * kWidth)]] = math::Bits32;

  Wide part[sizeof...(K)];

  static WordPack broadcast(math::Bits32 word) { return {(Wide{} + (word + 0 * K))...}; }

  static math::Halves<WordPack> split(const math::Bits64* lanes) {
    WordPack words;
    std::memcpy(words.part, lanes, sizeof words.part);
    return words.split_halves();
  }
  void store(math::Bits32* lanes) const {
    const auto store_part = [&](int k, Narrow words) {
      std::memcpy(lanes + k * kWidth, &words, sizeof words);
    };
    (store_part(K, __builtin_convertvector(part[K], Narrow)), ...);
  }

  friend WordPack operator^(const WordPack& a, const WordPack& b) {
    return {(a.part[K] ^ b.part[K])...};
  }
  friend WordPack operator+(const WordPack& a, const WordPack& b) {
    return {(a.part[K] + b.part[K])...};
  }

  math::Halves<WordPack> multiply_wide(math::Bits32 factor) const {
    return WordPack{multiply(part[K], Wide{} + factor)...}.split_halves();
  }

 private:
  math::Halves<WordPack> split_halves() const { return {{(part[K] >> 32)...}, *this}; }

  static Wide multiply(Wide a, Wide b) {
#ifdef __AVX512F__
    return Wide(_mm512_mul_epu32(__m512i(a), __m512i(b)));
#elif defined(__AVX2__)
    return Wide(_mm256_mul_epu32(__m256i(a), __m256i(b)));
#elif defined(__SSE2__)
    return Wide(_mm_mul_epu32(__m128i(a), __m128i(b)));
#else
    return (a & 0xFFFFFFFF) * b;
#endif
  }
};

}  // namespace ludyn::cpu
