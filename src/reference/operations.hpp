// The operations of the rule language on one player's vectors, with their derivatives.
#pragma once

#include "language/definition.hpp"
#include "reference/formulas.hpp"

namespace ludyn::reference {

/// Absent operands are null.
using JetOperands = std::array<const Jet*, 3>;

/// `q` is the regularizer's. The operation is not a leaf, `payoffs`, `element` or `sum_over`.
Jet apply_operation(language::Op op, const JetOperands& operands, double q);

/// Fills every entry with entry `index`.
Jet broadcast_entry(Jet jet, std::size_t index);

/// The exponent q of the regularizer whose choice map is `softmax`, `project` or `choice`.
double select_exponent(language::Op op, double regularizer_q);

}  // namespace ludyn::reference
