#pragma once

#include <span>
#include <vector>

#include "cpu/jit/trace.hpp"

namespace ludyn::cpu::jit {

/// Replaces loop k by iterations[k] copies of its body and a convergence guard. Converged lanes are
/// idempotent, so the results are identical if all guards pass. Without loops, the scheduler can
/// overlap one player's iterations with the other work.
std::vector<Node> unroll(const std::vector<Node>& trace, std::span<const int> iterations);

}  // namespace ludyn::cpu::jit
