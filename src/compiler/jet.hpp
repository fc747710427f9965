// The language's operations as expressions, with their derivatives.
#pragma once

#include "compiler/expression.hpp"
#include "language/definition.hpp"

namespace ludyn::compiler {

/// A value, followed by its derivative along each direction.
using Jet = std::vector<Value>;

/// The jet of a value that depends on no state.
Jet make_constant_jet(Value value, std::size_t size);

/// Calls `function` on the corresponding components of jets.
template <class Function, class... Others>
Jet map_components(const Function& function, const Jet& first, const Others&... others) {
  Jet result;
  for (std::size_t k = 0; k < first.size(); ++k) result.push_back(function(first[k], others[k]...));
  return result;
}

/// Applies an operation that depends on nothing but its operands. `operands` omits absent ones.
Jet apply_operation(const language::Node& node, const std::vector<Jet>& operands);

/// Makes `result` NaN where an operand of `node` is. Comparisons and extrema would lose it, each
/// back end in its own way.
Jet propagate_nan(const language::Node& node, const std::vector<Jet>& operands, Jet result);

/// The jet of x = Q(y), given x. `choice` is kEntropy, kEuclidean or kRegularizerChoice.
Jet differentiate_choice(int choice, Value x, const Jet& y);

/// The scores of a strategy. `choice` is as above.
Jet make_scores(int choice, const Jet& x);

}  // namespace ludyn::compiler
