#pragma once

#include "plan/kernel_config.hpp"

namespace ludyn::engine {

/// Assigns the columns of a trajectory's state. Throws InputError if there are too many.
math::StateLayout make_state_layout(const KernelConfig& config);

}  // namespace ludyn::engine
