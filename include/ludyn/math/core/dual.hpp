// Dual numbers for forward-mode differentiation. Rules run on them unchanged to propagate tangents.
#pragma once

#include "ludyn/math/core/loops.hpp"
#include "ludyn/math/core/number.hpp"

namespace ludyn::math {

/// Directions per pass; each pass recomputes the primal values. A GPU's registers hold fewer. A
/// state's direction count is padded to a multiple of the maximum.
inline constexpr int kMaxDualDirections = 4;
inline constexpr int kGpuDualDirections = 2;
#ifdef __CUDACC__
inline constexpr int kDualDirections = kGpuDualDirections;
#else
inline constexpr int kDualDirections = kMaxDualDirections;
#endif

template <class T>
struct Dual {
  T value;
  T tangent[kDualDirections];

  Dual() = default;
  template <class Constant>
  LUDYN_FN explicit Dual(const Constant& constant) : value(constant) {
    for_each(Fixed<kDualDirections>{}, [&](int d) { tangent[d] = T(0); });
  }

  /// The dual number whose tangent d is derivative(d).
  template <class Derivative>
  LUDYN_FN static Dual from_components(const T& value, const Derivative& derivative) {
    Dual x;
    x.value = value;
    for_each(Fixed<kDualDirections>{}, [&](int d) { x.tangent[d] = derivative(d); });
    return x;
  }

  // clang-format off
  LUDYN_FN friend Dual operator+(const Dual& a, const Dual& b) {
    return from_components(a.value + b.value, [&](int d) { return a.tangent[d] + b.tangent[d]; });
  }
  LUDYN_FN friend Dual operator-(const Dual& a, const Dual& b) {
    return from_components(a.value - b.value, [&](int d) { return a.tangent[d] - b.tangent[d]; });
  }
  LUDYN_FN friend Dual operator*(const Dual& a, const Dual& b) {
    return from_components(a.value * b.value, [&](int d) { return fma(a.tangent[d], b.value, a.value * b.tangent[d]); });
  }
  LUDYN_FN friend Dual fma(const T& a, const Dual& b, const Dual& c) {
    return from_components(fma(a, b.value, c.value), [&](int d) { return fma(a, b.tangent[d], c.tangent[d]); });
  }
  LUDYN_FN friend Dual fma(const Dual& a, const Dual& b, const Dual& c) {
    return from_components(fma(a.value, b.value, c.value), [&](int d) {
      return fma(a.tangent[d], b.value, fma(a.value, b.tangent[d], c.tangent[d]));
    });
  }
  LUDYN_FN friend Dual select(const MaskOf<T>& mask, const Dual& a, const Dual& b) {
    return from_components(select(mask, a.value, b.value), [&](int d) { return select(mask, a.tangent[d], b.tangent[d]); });
  }
  LUDYN_FN friend Dual max(const Dual& a, const Dual& b) { return select(a.value < b.value, b, a); }
  // clang-format on
};

template <class T>
LUDYN_FN const T& get_primal(const Dual<T>& x) {
  return x.value;
}

/// Component 0 is the primal value, and component d + 1 is tangent d.
template <class DualType>
LUDYN_FN auto& get_component(DualType& x, int component) {
  return component == 0 ? x.value : x.tangent[component - 1];
}

template <class T>
struct Traits<Dual<T>> {
  using Real = RealOf<T>;
  using Wide = Dual<WideOf<T>>;
  using Primal = T;
  using Mask = MaskOf<T>;

  template <class From>
  LUDYN_FN static Dual<T> convert(const Dual<From>& x) {
    return Dual<T>::from_components(Traits<T>::convert(x.value),
                                    [&](int d) { return Traits<T>::convert(x.tangent[d]); });
  }
};

template <class T>
inline constexpr bool kIsDual = false;
template <class T>
inline constexpr bool kIsDual<Dual<T>> = true;

}  // namespace ludyn::math
