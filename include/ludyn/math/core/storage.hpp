// Vector types and scratch allocation. Every vector supports v[k] and v + k, like a pointer.
#pragma once

#include "ludyn/math/core/loops.hpp"
#include "ludyn/math/core/number.hpp"

namespace ludyn::math {

/// A vector of fixed size, which stays in registers as long as its indices are constants.
template <class T, int N>
struct RegisterVector {
  T items[N > 0 ? N : 1];

  LUDYN_FN RegisterVector() {}  // leaves `items` uninitialized
  LUDYN_FN T& operator[](int k) { return items[k]; }
  LUDYN_FN const T& operator[](int k) const { return items[k]; }
  LUDYN_FN T* operator+(int k) { return items + k; }
  LUDYN_FN const T* operator+(int k) const { return items + k; }
};

template <class Vector>
inline constexpr bool kIsInRegisters = false;
template <class T, int N>
inline constexpr bool kIsInRegisters<RegisterVector<T, N>> = true;

#ifdef LUDYN_READ_ONLY_REGISTERS
inline constexpr bool kHasSpareRegisters = true;
#else
inline constexpr bool kHasSpareRegisters = false;
#endif

/// The index of a column that a run does not have.
inline constexpr int kAbsent = -1;

/// One trajectory's (or one pack's) row of a column-major table.
template <class T>
struct Columns {
  T* first;
  Index stride;

  LUDYN_FN T& operator[](Index k) const { return first[k * stride]; }
  LUDYN_FN Columns operator+(Index k) const { return {first + k * stride, stride}; }

  /// Optimization barrier on `stride`. It stops NVRTC from hoisting column addresses out of the
  /// step loop, which costs two registers per column.
  LUDYN_FN Columns recompute_address() const {
    Columns result = *this;
#ifdef __CUDA_ARCH__
    asm volatile("" : "+l"(result.stride));
#endif
    return result;
  }
};

/// A rarely accessed vector, kept out of GPU registers.
template <class T>
struct GlobalMemoryVector {
  Columns<T> memory;
  LUDYN_FN T& operator[](Index k) const { return memory.recompute_address()[k]; }
};

/// A long table that every step reads. After plain loads, ptxas would keep the values for the next
/// product, and spill them.
template <class T>
struct ReloadedVector {
  Columns<T> memory;
  LUDYN_FN T& operator[](Index k) { return memory.recompute_address()[k]; }
  LUDYN_FN T operator[](Index k) const {
    const T* address = &memory.recompute_address()[k];
    T value = 0;
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) == sizeof(double)) {
      asm volatile("ld.relaxed.cta.global.f64 %0, [%1];" : "=d"(value) : "l"(address) : "memory");
    } else {
      asm volatile("ld.relaxed.cta.global.f32 %0, [%1];" : "=f"(value) : "l"(address) : "memory");
    }
#else
    value = *address;
#endif
    return value;
  }
};

template <class T>
LUDYN_FN GlobalMemoryVector<T> make_global_vector(const Columns<T>& memory) {
  return {memory};
}
template <class T>
LUDYN_FN T* make_global_vector(T* memory) {
  return memory;
}

/// A stack allocator for scratch vectors. Passing it by value frees the callee's vectors on return.
template <class T, class Pointer>
class Arena {
 public:
  LUDYN_FN explicit Arena(Pointer memory) : next_(memory) {}

  template <int N>
  LUDYN_FN RegisterVector<T, N> allocate(Fixed<N>) {
    return {};
  }
  LUDYN_FN Pointer allocate(int count) {
    const Pointer result = next_;
    next_ = next_ + count;
    return result;
  }
  LUDYN_FN auto allocate_global(int count) { return make_global_vector(allocate(count)); }

  /// For a vector that is read once per step. In f64 it goes to memory if registers are scarce.
  template <class Count>
  LUDYN_FN auto allocate_read_only(Count count) {
    if constexpr (sizeof(RealOf<T>) == sizeof(double) && !kHasSpareRegisters) {
      return allocate_global(count);
    } else {
      return allocate(count);
    }
  }

  /// For optional read-only values. A few stay in registers, and up to kMaxCachedBytes may.
  template <int N>
  LUDYN_FN auto allocate_if(bool is_required, Fixed<N> count) {
    constexpr int kMaxRegisterBytes = 192;
    constexpr int kMaxCachedBytes = 512;
    if constexpr (N * sizeof(T) <= kMaxRegisterBytes) {
      return allocate(count);
    } else if constexpr (N * sizeof(T) <= kMaxCachedBytes) {
      return allocate_if(is_required, N);
    } else {
      return ReloadedVector<T>{allocate(is_required ? N : 0)};
    }
  }
  LUDYN_FN auto allocate_if(bool is_required, int count) {
    return allocate_global(is_required ? count : 0);
  }

 private:
  Pointer next_;
};

/// On destruction, frees everything allocated from `arena` since construction.
template <class Scratch>
class ArenaScope {
 public:
  LUDYN_FN explicit ArenaScope(Scratch& arena) : arena_(arena), saved_(arena) {}
  ArenaScope(const ArenaScope&) = delete;
  ArenaScope& operator=(const ArenaScope&) = delete;
  LUDYN_FN ~ArenaScope() { arena_ = saved_; }

 private:
  Scratch& arena_;
  Scratch saved_;
};

template <class Count, class Vector, class T>
LUDYN_FN void fill(Count count, Vector&& vector, const T& value) {
  for_each(count, [&](int k) { vector[k] = value; });
}

template <class Count, class From, class To>
LUDYN_FN void copy(Count count, const From& from, To&& to) {
  for_each(count, [&](int k) { to[k] = from[k]; });
}

/// Makes `view` an alias of `storage`, or a copy if it is in registers. `close_view` copies it
/// back.
template <class Count, class Storage, class View>
LUDYN_FN void open_view(Count count, const Storage& storage, View& view) {
  if constexpr (kIsInRegisters<View>) {
    copy(count, storage, view);
  } else {
    view = storage;
  }
}
template <class Count, class View, class Storage>
LUDYN_FN void close_view(Count count, const View& view, const Storage& storage) {
  if constexpr (kIsInRegisters<View>) copy(count, view, storage);
}

/// The maximum of `count` >= 1 entries.
template <class Count, class Vector>
LUDYN_FN auto find_max(Count count, const Vector& vector) {
  auto result = vector[0];
  for_each(minus_one(count), [&](int k) { result = max(result, vector[k + 1]); });
  return result;
}

}  // namespace ludyn::math
