#pragma once

#include <optional>

#include "plan/kernel_config.hpp"

namespace ludyn::engine {

/// For each case, explicit start and action, returns the first action whose score always equals its
/// own, or nullopt if none has one. This covers every symmetry under a permutation of actions or
/// players. `config` needs only its players and cases.
std::optional<Array> find_ties(const KernelConfig& config);

}  // namespace ludyn::engine
