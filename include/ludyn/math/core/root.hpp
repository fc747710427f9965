#pragma once

#include "ludyn/math/core/number.hpp"

namespace ludyn::math {

/// Returns a root of f bracketed by `far` and `near` in the `active` lanes, and `near` in the
/// others. It uses false position with the Anderson-Bjorck correction.
template <class T, class Function>
LUDYN_FN T find_root(const Function& f, T far, T f_far, T near, T f_near, MaskOf<T> active) {
  constexpr int kMaxIterations = 48;
  const T resolution(sizeof(RealOf<T>) == 4 ? 1e-5 : 1e-7);
  T root = near;
  LUDYN_NO_UNROLL
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    // The comparison keeps the guess in the bracket if rounding has made the signs equal.
    const T fraction = select(f_far * f_near < T(0), f_near * reciprocal(f_near - f_far),
                              indicator<T>(abs(f_far) < abs(f_near)));
    const T guess = fma(fraction, far - near, near);
    root = select(active, guess, root);
    active = active && abs(guess - near) > resolution;
    if (!any(active)) break;
    const T value = f(guess);
    const auto flipped = value * f_near < T(0);
    const T damping = T(1) - value * reciprocal(f_near);
    far = select(flipped, near, far);
    f_far = select(flipped, f_near, f_far * select(damping > T(0), damping, T(0.5)));
    near = guess;
    f_near = value;
  }
  return root;
}

}  // namespace ludyn::math
