#pragma once

#include <memory>
#include <vector>

#include "cpu/jit/step_cache.hpp"

namespace ludyn::cpu::jit {

/// Owns a routine's instructions, constants and spilled values.
class Code {
 public:
  virtual ~Code() = default;
  /// Null if the operating system forbids executable memory.
  virtual Routine routine() const = 0;
  /// The cumulative iteration count of each loop.
  virtual std::vector<std::int64_t> iterations() const = 0;
};

/// Scheduled nodes for `copy_count` vectors of a cell. The routine loops over the others.
struct Bodies {
  int copy_count;
  std::vector<Node> exact;
  std::vector<Node> speculative{};  ///< runs first if not empty; a failed guard jumps to `exact`
};

std::unique_ptr<Code> assemble(const Bodies& bodies, bool is_f32, const Target& target);

}  // namespace ludyn::cpu::jit
