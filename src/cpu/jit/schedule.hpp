#pragma once

#include <vector>

#include "cpu/jit/trace.hpp"

namespace ludyn::cpu::jit {

/// Replicates `trace` for `copy_count` SIMD vectors, and orders the nodes to saturate the
/// arithmetic units. The copies of a `loop` or `repeat` stay adjacent, and all guards precede all
/// outputs.
std::vector<Node> schedule(const std::vector<Node>& trace, int copy_count);

}  // namespace ludyn::cpu::jit
