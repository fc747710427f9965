#pragma once

#include <string>

#include "ludyn/result.hpp"
#include "plan/backend.hpp"

namespace ludyn::experiment {

/// The maximum difference from the reference, relative to the scale of its quantity.
struct Discrepancy {
  double error = 0;
  std::string quantity;
  std::int64_t trajectory = 0;
};

/// Runs `range` to `horizon` on `backend` and on the reference, and compares the observer's
/// outputs. An output that depends on an event boundary may match any boundary within `limit`. The
/// reference replays the actions that `backend` sampled.
Discrepancy compare_with_reference(engine::Backend& backend, const engine::KernelConfig& config,
                                   engine::Range range, double horizon, double limit,
                                   const Monitor& monitor);

/// Compares up to four trajectories (the batch's last, or strided across its cases) over a horizon
/// too short for chaotic divergence. Throws RunError if the error exceeds the limit.
Audit audit_backend(engine::Backend& backend, const engine::KernelConfig& config,
                    engine::Range batch, const Monitor& monitor);

}  // namespace ludyn::experiment
