// Loops whose count is Fixed<N> or int. One formula then compiles to unrolled register code for a
// compile-time shape, and to loops over memory for a run-time shape.
#pragma once

#include "ludyn/math/core/portable.hpp"

namespace ludyn::math {

template <int N>
struct Fixed {
  LUDYN_FN constexpr operator int() const { return N; }
};

template <int N>
LUDYN_FN constexpr Fixed<N - 1> minus_one(Fixed<N>) {
  return {};
}
LUDYN_FN constexpr int minus_one(int count) { return count - 1; }

template <int M, int N>
LUDYN_FN constexpr Fixed<M * N> times(Fixed<M>, Fixed<N>) {
  return {};
}
LUDYN_FN constexpr int times(int a, int b) { return a * b; }

template <int M, int N>
LUDYN_FN constexpr Fixed<M + N> plus(Fixed<M>, Fixed<N>) {
  return {};
}
LUDYN_FN constexpr int plus(int a, int b) { return a + b; }

/// count - 1 - index.
template <int N, int I>
LUDYN_FN constexpr Fixed<N - 1 - I> reverse_index(Fixed<I>, Fixed<N>) {
  return {};
}
LUDYN_FN constexpr int reverse_index(int index, int count) { return count - 1 - index; }

/// Element `index` of the nonnegative integers without `skipped`.
template <int I, int Skipped>
LUDYN_FN constexpr Fixed<(I < Skipped ? I : I + 1)> skip_index(Fixed<I>, Fixed<Skipped>) {
  return {};
}
LUDYN_FN constexpr int skip_index(int index, int skipped) {
  return index < skipped ? index : index + 1;
}

/// Whether to call `Body` in a loop that is then unrolled. NVRTC optimizes that twice as fast as
/// separate inlined calls. It requires a body that is not a template, and so takes an int.
#ifdef __CUDA_ARCH__
template <class Body>
inline constexpr bool kUnrollsLoop = requires { &Body::operator(); };
#else
template <class Body>
inline constexpr bool kUnrollsLoop = false;
#endif

/// Calls body(0), ..., body(count - 1). The indices are compile-time constants if the count is.
template <int N, class Body>
LUDYN_FN void for_each(Fixed<N>, const Body& body) {
  if constexpr (N > 0 && kUnrollsLoop<Body>) {
    LUDYN_UNROLL
    for (int k = 0; k < N; ++k) body(k);
  } else if constexpr (N > 0) {
    for_each(Fixed<N - 1>{}, body);
    body(Fixed<N - 1>{});
  }
}
template <class Body>
LUDYN_FN void for_each(int count, const Body& body) {
  LUDYN_NO_UNROLL
  for (int k = 0; k < count; ++k) body(k);
}

/// Calls body(k) for k in [from, to), within [0, bound). If `bound` is Fixed, the optimizer must be
/// able to fold `from` and `to` to constants.
template <int N, class Body>
LUDYN_FN void for_each_between(int from, int to, Fixed<N> bound, const Body& body) {
  for_each(bound, [&](auto k) {
    if (from <= k && k < to) body(k);
  });
}
template <class Body>
LUDYN_FN void for_each_between(int from, int to, int /*bound*/, const Body& body) {
  LUDYN_NO_UNROLL
  for (int k = from; k < to; ++k) body(k);
}

/// Calls body(Fixed<value>{}), for 0 <= value < Count.
template <int Count, int N, class Body>
LUDYN_FN void dispatch_fixed(Fixed<N> value, const Body& body) {
  body(value);
}
template <int Count, class Body>
LUDYN_FN void dispatch_fixed(int value, const Body& body) {
  for_each(Fixed<Count>{}, [&](auto candidate) {
    if (value == candidate) body(candidate);
  });
}

/// Calls body(first, Fixed<size>{}) on consecutive index ranges: one for a Fixed count, and
/// otherwise the fewest of size at most MaxSize, with the last two balanced.
template <int MaxSize, int N, class Body>
LUDYN_FN void for_each_group(Fixed<N> count, const Body& body) {
  body(0, count);
}
template <int MaxSize, class Body>
LUDYN_FN void for_each_group(int count, const Body& body) {
  for (int first = 0, group_count = (count + MaxSize - 1) / MaxSize; group_count > 0;
       --group_count) {
    const int remaining = count - first;
    const int size = group_count == 1   ? remaining
                     : group_count == 2 ? (remaining + 1) / 2
                                        : MaxSize;
    dispatch_fixed<MaxSize>(size - 1, [&](auto size_minus_one) {
      body(first, Fixed<decltype(size_minus_one){} + 1>{});
    });
    first += size;
  }
}

}  // namespace ludyn::math
