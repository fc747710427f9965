#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "plan/backend.hpp"

namespace ludyn::cpu {

/// A copy of the payoff tables for `multiply_row_panels`, in the working precision. A player's
/// table is [panel][column][row], where a panel has one SIMD vector of rows, padded with zeros.
class RowPanels {
 public:
  RowPanels(const engine::KernelConfig& config, int vector_bytes)
      : config_(config), vector_bytes_(vector_bytes) {}

  /// Returns each player's table, or null if the lanes do not share their payoffs or if padding
  /// would exceed half of the copy. The first call builds the copy. Thread-safe.
  const void* const* get_tables();

 private:
  template <class Real>
  void build_tables();

  const engine::KernelConfig& config_;
  int vector_bytes_;
  std::once_flag build_flag_;
  std::optional<engine::Table> memory_;
  std::vector<const void*> tables_;
};

}  // namespace ludyn::cpu
