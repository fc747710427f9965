#include "compiler/jet.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "compiler/compiler.hpp"

namespace ludyn::compiler {
namespace {

using language::Op;

Value make_zero(Value other) { return other.graph().make_constant(0); }
Value make_one(Value other) { return other.graph().make_constant(1); }
Value make_exp(Value a) { return apply(math::kExp2, {math::kLog2E * a}); }
Value make_log(Value a) { return std::numbers::ln2 * apply(math::kLog2, {a}); }

/// The jet of `value`, whose derivative along direction d is derivative(d).
template <class Derivative>
Jet make_jet(Value value, std::size_t size, const Derivative& derivative) {
  Jet jet{value};
  for (std::size_t d = 1; d < size; ++d) jet.push_back(derivative(d));
  return jet;
}

Jet apply_chain_rule(Value value, Value slope, const Jet& a) {
  return make_jet(value, a.size(), [&](std::size_t d) { return slope * a[d]; });
}

/// A function that is singular at 0 gets the slope 0 there, so that a face of the simplex keeps
/// finite tangents.
Value mask_singular_slope(Value a, Value slope) {
  return select_positive(make_magnitude(a), slope, make_zero(a));
}

Jet multiply_jets(const Jet& a, const Jet& b) {
  return make_jet(a[0] * b[0], a.size(), [&](std::size_t d) { return a[d] * b[0] + a[0] * b[d]; });
}

Jet divide_jets(const Jet& a, const Jet& b) {
  const Value quotient = a[0] / b[0];
  return make_jet(quotient, a.size(),
                  [&](std::size_t d) { return (a[d] - quotient * b[d]) / b[0]; });
}

Jet select_jets(Value a, Value b, const Jet& if_less, const Jet& otherwise) {
  return map_components([&](Value c, Value d) { return select_less(a, b, c, d); }, if_less,
                        otherwise);
}

Jet negate_jet(const Jet& a) {
  return map_components([](Value component) { return 0 - component; }, a);
}

Jet make_square_root(const Jet& a) {
  const Value root = apply(math::kSquareRoot, {a[0]});
  return apply_chain_rule(root, mask_singular_slope(root, 0.5 / root), a);
}

/// a^b, which for a negative base is defined only if b is an integer.
Value make_power(Value a, Value b) {
  const auto make_fraction = [](Value x) { return make_magnitude(x - apply(math::kRound, {x})); };
  const Value exponent = b * apply(math::kLog2, {make_magnitude(a)});
  const Value magnitude =
      apply(math::kExp2, {select_positive(make_magnitude(b), exponent, make_zero(a))});
  const Value sign = select_positive(make_fraction(b), a.graph().make_constant(NAN),
                                     1 - 4 * make_fraction(0.5 * b));
  return select_less(a, make_zero(a), sign * magnitude, magnitude);
}

Jet raise_jet(const Jet& a, const Jet& b) {
  constexpr int kMaxMultipliedPower = 16;
  if (b[0].is_constant(0.5)) return make_square_root(a);
  Jet product = make_constant_jet(make_one(a[0]), a.size());
  for (int n = 0; n <= kMaxMultipliedPower; ++n) {
    if (!b[0].is_constant(n) && !b[0].is_constant(-n)) continue;
    for (int k = 0; k < n; ++k) product = multiply_jets(product, a);
    return b[0].is_constant(n) ? product
                               : divide_jets(make_constant_jet(make_one(a[0]), a.size()), product);
  }
  const Value power = make_power(a[0], b[0]);
  return make_jet(power, a.size(), [&](std::size_t d) {
    return mask_singular_slope(a[0], b[0] * power / a[0]) * a[d] +
           mask_singular_slope(a[0], power * make_log(make_magnitude(a[0]))) * b[d];
  });
}

Value make_comparison(Op op, Value a, Value b) {
  const Value zero = make_zero(a);
  const Value one = make_one(a);
  if (op == Op::less) return select_less(a, b, one, zero);
  if (op == Op::less_equal) return select_less(b, a, zero, one);
  const auto [if_equal, if_unequal] = op == Op::equal ? std::pair(one, zero) : std::pair(zero, one);
  return select_less(a, b, if_unequal, select_less(b, a, if_unequal, if_equal));
}

/// tanh |a| = -m / (2 + m), with m = expm1(-2 |a|).
Jet make_tanh(const Jet& a) {
  const Value m = apply(math::kExpm1, {-2 * make_magnitude(a[0])});
  const Value negated = m / (2 + m);
  const Value value = select_less(a[0], make_zero(m), negated, 0 - negated);
  return apply_chain_rule(value, 1 - value * value, a);
}

/// sin(a + 2 pi phase).
Jet make_sine(const Jet& a, double phase) {
  const Value turns = 0.5 * std::numbers::inv_pi * a[0];
  return apply_chain_rule(apply(math::kSine, {phase + turns}),
                          apply(math::kSine, {(phase + 0.25) + turns}), a);
}

/// The indicator of the first maximum.
Value make_best_response(Value v) {
  const Value number = v.graph().add({.opcode = math::kActionNumber, .extent = Extent::vector});
  const Value negated_first = make_max_entry(
      select_less(v, make_max_entry(v), v.graph().make_constant(-INFINITY), 0 - number));
  return make_comparison(Op::equal, number + negated_first, make_zero(v));
}

Jet make_largest_entry(const Jet& a) {
  return make_jet(make_max_entry(a[0]), a.size(),
                  [&](std::size_t d) { return make_dot(make_best_response(a[0]), a[d]); });
}

Jet normalize_jet(const Jet& w) {
  const Jet sum = map_components(make_sum, w);
  const Value uniform = 1 / w[0].graph().make_input(kActionCount);
  // A sum of NaN must not give the uniform strategy.
  const Jet if_zero = make_constant_jet(uniform + sum[0], w.size());
  return select_jets(make_zero(w[0]), make_magnitude(sum[0]), divide_jets(w, sum), if_zero);
}

/// The extremum itself is one instruction, and its derivative is that of the selected operand.
Jet make_extremum(math::Opcode opcode, const Jet& a, const Jet& b) {
  Jet jet =
      opcode == math::kMaximum ? select_jets(a[0], b[0], b, a) : select_jets(b[0], a[0], b, a);
  jet[0] = apply(opcode, {a[0], b[0]});
  return jet;
}

Jet apply_unary_operation(const language::Node& node, const Jet& a) {
  switch (node.op) {
    case Op::exp:
      return apply_chain_rule(make_exp(a[0]), make_exp(a[0]), a);
    case Op::log:
      return apply_chain_rule(make_log(a[0]), mask_singular_slope(a[0], 1 / a[0]), a);
    case Op::sqrt:
      return make_square_root(a);
    case Op::abs:
      return make_extremum(math::kMaximum, a, negate_jet(a));
    case Op::sin:
    case Op::cos:
      return make_sine(a, node.op == Op::cos ? 0.25 : 0);
    case Op::tanh:
      return make_tanh(a);
    case Op::sum:
      return map_components(make_sum, a);
    case Op::min_entry:
      return negate_jet(make_largest_entry(negate_jet(a)));
    case Op::max_entry:
      return make_largest_entry(a);
    case Op::element:
      return map_components([&](Value v) { return make_element(v, node.index); }, a);
    case Op::sum_over:
      return map_components([&](Value body) { return make_loop(body, node.index); }, a);
    case Op::best_response:
      return make_constant_jet(make_best_response(a[0]), a.size());
    case Op::normalize:
      return normalize_jet(a);
    default:
      return a;  // a scalar already stands for its broadcast
  }
}

}  // namespace

Jet make_constant_jet(Value value, std::size_t size) {
  return make_jet(value, size, [&](std::size_t) { return make_zero(value); });
}

Jet apply_operation(const language::Node& node, const std::vector<Jet>& operands) {
  const Jet& a = operands.front();
  if (operands.size() == 1) return apply_unary_operation(node, a);
  const Jet& b = operands[1];
  switch (node.op) {
    case Op::add:
      return map_components(std::plus{}, a, b);
    case Op::subtract:
      return map_components(std::minus{}, a, b);
    case Op::multiply:
      return multiply_jets(a, b);
    case Op::divide:
      return divide_jets(a, b);
    case Op::power:
      return raise_jet(a, b);
    case Op::where:
      return select_jets(make_zero(a[0]), make_magnitude(a[0]), b, operands[2]);
    case Op::min:
    case Op::max:
      return make_extremum(node.op == Op::max ? math::kMaximum : math::kMinimum, a, b);
    case Op::dot:
      return make_jet(make_dot(a[0], b[0]), a.size(),
                      [&](std::size_t d) { return make_dot(a[d], b[0]) + make_dot(a[0], b[d]); });
    default:
      return make_constant_jet(make_comparison(node.op, a[0], b[0]), a.size());
  }
}

Jet propagate_nan(const language::Node& node, const std::vector<Jet>& operands, Jet result) {
  using enum Op;
  const bool is_elementwise = node.op >= less && node.op <= max;
  if (!is_elementwise &&
      !std::ranges::contains(std::array{min_entry, max_entry, project, choice, best_response},
                             node.op))
    return result;
  for (const Jet& operand : std::span(operands).first(node.op == where ? 1 : operands.size())) {
    const Value a = operand[0];
    if (!a.get_expression().may_be_nan) continue;
    const Value zero_or_nan = select_less(a, a.graph().make_constant(INFINITY), make_zero(a),
                                          select_positive(a, make_zero(a), a));
    result[0] = result[0] + (is_elementwise ? zero_or_nan : make_sum(zero_or_nan));
  }
  return result;
}

// dx = g (dy - <g, dy> / sum g), with the mobilities g = x^(2 - q) on the support.
Jet differentiate_choice(int choice, Value x, const Jet& y) {
  const Value on_support = choice == math::kEuclidean
                               ? make_one(x)
                               : make_power(x, 1 - x.graph().make_input(kQMinusOne));
  const Value g = choice == math::kEntropy ? x : select_positive(x, on_support, make_zero(x));
  return make_jet(x, y.size(), [&](std::size_t d) {
    const Value total = make_dot(g, y[d]);
    return g * (y[d] - (choice == math::kEntropy ? total : total / make_sum(g)));
  });
}

// (x^k - 1) / k, which is log x for k = 0.
Jet make_scores(int choice, const Jet& x) {
  if (choice == math::kEuclidean) return apply_chain_rule(-1 + x[0], make_one(x[0]), x);
  const Value log_x = make_log(x[0]);
  if (choice == math::kEntropy)
    return apply_chain_rule(log_x, mask_singular_slope(x[0], 1 / x[0]), x);
  const Value k = x[0].graph().make_input(kQMinusOne);
  const Value scores =
      select_positive(make_magnitude(k), apply(math::kExpm1, {k * log_x}) / k, log_x);
  return apply_chain_rule(scores, mask_singular_slope(x[0], make_power(x[0], -1 + k)), x);
}

}  // namespace ludyn::compiler
