// Machine code for traced steps.
#pragma once

#include <memory>
#include <vector>

#include "cpu/jit/trace.hpp"

namespace ludyn::cpu::jit {

inline constexpr int kMaxArrayCount = 6;

/// An array cell consists of `vectors` AVX2 or AVX-512 vectors.
struct Target {
  int vector_bytes;
  int vectors;
};

/// Takes the addresses of the trace's arrays.
using Routine = void (*)(const void* const* arrays);

/// One thread's compiled steps for one kernel configuration, keyed by an address per step.
class CompiledStepCache {
 public:
  CompiledStepCache();
  ~CompiledStepCache();

  enum class Status { executed, not_found, not_compiled };
  Status run(const void* step, const void* const* arrays);

  /// The step is `not_compiled` if the trace is too long, or executable memory is unavailable.
  void add(const void* step, const Trace& trace, const Target& target);

 private:
  struct Entry;
  std::vector<Entry> entries_;
};

}  // namespace ludyn::cpu::jit
