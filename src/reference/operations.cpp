#include "reference/operations.hpp"

#include <algorithm>
#include <cmath>

#include "reference/choice_map.hpp"

namespace ludyn::reference {
namespace {

using language::Op;

struct Linearization {
  double value;
  std::array<double, 3> partials{};
};

Linearization linearize_operation(Op op, double a, double b, double c, double q) {
  const auto select_first = [&](bool is_first) {
    return is_first || std::isnan(a) ? Linearization{a, {1, 0}} : Linearization{b, {0, 1}};
  };
  const auto make_indicator = [&](bool is_true) {
    return Linearization{std::isunordered(a, b) ? NAN : is_true ? 1.0 : 0.0};
  };
  switch (op) {
    case Op::add:
      return {a + b, {1, 1}};
    case Op::subtract:
      return {a - b, {1, -1}};
    case Op::multiply:
      return {a * b, {b, a}};
    case Op::divide:
      return {a / b, {1 / b, -a / b / b}};
    case Op::power: {
      const double power = std::pow(a, b);
      return {power, {b == 0 ? 0 : b * std::pow(a, b - 1), power == 0 ? 0 : power * std::log(a)}};
    }
    case Op::less:
      return make_indicator(a < b);
    case Op::less_equal:
      return make_indicator(a <= b);
    case Op::equal:
      return make_indicator(a == b);
    case Op::not_equal:
      return make_indicator(a != b);
    case Op::where:
      if (std::isnan(a)) return {a};
      return a != 0 ? Linearization{b, {0, 1, 0}} : Linearization{c, {0, 0, 1}};
    case Op::min:
      return select_first(a <= b);
    case Op::max:
      return select_first(a >= b);
    case Op::exp:
      return {std::exp(a), {std::exp(a)}};
    case Op::log:
      return {std::log(a), {1 / a}};
    case Op::sqrt:
      return {std::sqrt(a), {0.5 / std::sqrt(a)}};
    case Op::abs:
      return {std::abs(a), {a < 0 ? -1.0 : 1.0}};
    case Op::sin:
      return {std::sin(a), {std::cos(a)}};
    case Op::cos:
      return {std::cos(a), {-std::sin(a)}};
    case Op::tanh:
      return {std::tanh(a), {std::pow(std::cosh(a), -2)}};
    case Op::scores:
      return {compute_score(a, q), {std::pow(a, q - 2)}};
    default:  // `broadcast`: a scalar already fills every entry.
      return {a, {1}};
  }
}

// A term of the chain rule with a zero factor is zero, even if the other factor is not finite.
Jet apply_elementwise(Op op, const JetOperands& operands, double q) {
  Jet result(operands[0]->size(), Vector(operands[0]->front().size()));
  for (std::size_t a = 0; a < result[0].size(); ++a) {
    const auto get_entry = [&](std::size_t operand, std::size_t d) {
      return operands[operand] != nullptr ? (*operands[operand])[d][a] : 0;
    };
    const auto [value, partials] =
        linearize_operation(op, get_entry(0, 0), get_entry(1, 0), get_entry(2, 0), q);
    result[0][a] = value;
    for (std::size_t d = 1; d < result.size(); ++d) {
      for (std::size_t k = 0; k < partials.size(); ++k) {
        if (partials[k] != 0 && get_entry(k, d) != 0) result[d][a] += partials[k] * get_entry(k, d);
      }
    }
  }
  return result;
}

Jet sum_entries(Jet jet) {
  for (Vector& entries : jet) std::ranges::fill(entries, compute_sum(entries));
  return jet;
}

/// The index of the first maximum of sign * values, or of the first NaN.
std::size_t find_extremum(const Vector& values, double sign) {
  std::size_t best = 0;
  for (std::size_t a = 0; a < values.size(); ++a) {
    if (std::isnan(values[a])) return a;
    if (sign * values[a] > sign * values[best]) best = a;
  }
  return best;
}

Jet apply_choice_map(Jet y, double q) {
  y[0] = compute_log_choice(y[0], q);
  for (double& entry : y[0]) entry = std::exp(entry);
  for (std::size_t d = 1; d < y.size(); ++d) y[d] = differentiate_choice(y[0], y[d], q);
  return y;
}

Jet compute_best_response(const Jet& payoffs) {
  Jet response(payoffs.size(), Vector(payoffs[0].size()));
  const std::size_t best = find_extremum(payoffs[0], 1);
  response[0][best] = std::isnan(payoffs[0][best]) ? NAN : 1;
  return response;
}

Jet normalize_weights(const Jet& weights) {
  const Jet sum = sum_entries(weights);
  if (sum[0][0] != 0) return apply_elementwise(Op::divide, {&weights, &sum}, 1);
  Jet uniform(weights.size(), Vector(weights[0].size()));
  std::ranges::fill(uniform[0], 1 / static_cast<double>(weights[0].size()));
  return uniform;
}

}  // namespace

Jet broadcast_entry(Jet jet, std::size_t index) {
  for (Vector& entries : jet) std::ranges::fill(entries, double{entries[index]});
  return jet;
}

double select_exponent(Op op, double regularizer_q) {
  if (op == Op::choice) return regularizer_q;
  return op == Op::softmax ? 1 : 2;
}

Jet apply_operation(Op op, const JetOperands& operands, double q) {
  const Jet& first = *operands[0];
  switch (op) {
    case Op::sum:
      return sum_entries(first);
    case Op::dot:
      return sum_entries(apply_elementwise(Op::multiply, operands, q));
    case Op::min_entry:
      return broadcast_entry(first, find_extremum(first[0], -1));
    case Op::max_entry:
      return broadcast_entry(first, find_extremum(first[0], 1));
    case Op::softmax:
    case Op::project:
    case Op::choice:
      return apply_choice_map(first, select_exponent(op, q));
    case Op::best_response:
      return compute_best_response(first);
    case Op::normalize:
      return normalize_weights(first);
    default:
      return apply_elementwise(op, operands, q);
  }
}

}  // namespace ludyn::reference
