// The operations of math/core/number.hpp for a number type that records them in a Trace.
#pragma once

#include <type_traits>

#include "cpu/elementary.hpp"
#include "cpu/jit/trace.hpp"

namespace ludyn::cpu::jit {

/// `Arch` keeps the builds for different instruction sets from sharing symbols.
template <class Real, class Arch>
class Traced {
 public:
  /// A comparison result, usable only as the condition of `select`.
  struct Less {
    Value a, b;
  };

  Traced() = default;
  template <class Scalar>
    requires std::is_arithmetic_v<Scalar>
  [[gnu::noinline]] explicit Traced(Scalar constant)
      : value_(Trace::current().constant(constant)) {}

  static Traced input(int array, int cell) {
    return from_value(Trace::current().input(array, cell));
  }
  void output(int array, int cell) const {
    if (value_ != kNoValue) Trace::current().output(array, cell, value_);
  }
  /// Marks the value as dead, so that `output` does nothing.
  void discard() { value_ = kNoValue; }

  // clang-format off
  friend Traced operator+(Traced a, Traced b) { return apply(Op::add, a, b); }
  friend Traced operator-(Traced a, Traced b) { return apply(Op::subtract, a, b); }
  friend Traced operator*(Traced a, Traced b) { return apply(Op::multiply, a, b); }
  friend Traced operator/(Traced a, Traced b) { return apply(Op::divide, a, b); }
  friend Less operator<(Traced a, Traced b) { return {a.value_, b.value_}; }
  friend Less operator>(Traced a, Traced b) { return b < a; }

  friend Traced select(Less less, Traced a, Traced b) { return apply(Op::select_less, from_value(less.a), from_value(less.b), a, b); }
  friend Traced fma(Traced a, Traced b, Traced c) { return apply(Op::multiply_add, a, b, c); }
  friend Traced min(Traced a, Traced b) { return apply(Op::min, a, b); }
  friend Traced max(Traced a, Traced b) { return apply(Op::max, a, b); }
  friend Traced sqrt(Traced a) { return apply(Op::sqrt, a); }
  friend Traced reciprocal(Traced a) { return Traced(1) / a; }
  friend Traced exp2(Traced a) { return compute_exp2(a); }
  friend Traced log2(Traced a) { return compute_log2(a); }
  friend Traced log2_1p(Traced a) { return compute_log2_1p(a); }

  // For elementary.hpp.
#ifdef __AVX512DQ__
  friend Traced scale(Traced a, Traced b) { return apply(Op::scale, a, b); }
  friend Traced exponent(Traced a) { return apply(Op::exponent, a); }
  friend Traced table_fraction(Traced a) { return apply(Op::table_fraction, a); }
  friend Traced table_power(Traced a) { return apply(Op::table_entry, apply(Op::add_down, a, Traced(kTableShifter<Real>))); }
#else
  friend Traced floor(Traced a) { return apply(Op::floor, a); }
  friend Traced bit_or(Traced a, Traced b) { return apply(Op::bit_or, a, b); }
  friend Traced bits_to_exponent(Traced a) { return apply(Op::bits_to_exponent, a); }
  friend Traced bits_from_exponent(Traced a) { return apply(Op::bits_from_exponent, a); }
#endif
  // clang-format on

  template <class Update>
  friend void iterate_to_fixed_point(Traced first, const Update& update) {
    const Traced x = apply(Op::loop, first);
    apply(Op::repeat, update(x), x);
  }

 private:
  static Traced from_value(Value value) {
    Traced traced;
    traced.value_ = value;
    return traced;
  }

  template <class... Operands>
  [[gnu::noinline]] static Traced apply(Op op, Operands... operands) {
    return from_value(Trace::current().apply(op, operands.value_...));
  }

  Value value_ = kNoValue;
};

}  // namespace ludyn::cpu::jit

template <class Lane, class Arch>
struct ludyn::math::Traits<ludyn::cpu::jit::Traced<Lane, Arch>> {
  using Real = Lane;
  using Wide = cpu::jit::Traced<double, Arch>;
  using Primal = cpu::jit::Traced<Lane, Arch>;
  using Mask = typename cpu::jit::Traced<Lane, Arch>::Less;
};
