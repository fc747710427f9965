// The step size and the random stream of the flow with Brownian noise.
#pragma once

#include "plan/run_spec.hpp"

namespace ludyn::engine {

/// The maximum rate at which the noise adds variance to a score, (eta sigma)^2.
double compute_noise_rate(const RunSpec& spec);

/// A power of two that meets the tolerance for motion at `rate`. It does not depend on the horizon
/// or on the experiment, so that those do not change a trajectory's noise.
double choose_noisy_flow_step(const RunSpec& spec, double rate);

/// Runs whose steps lie on one grid share a stream, so a continuation extends the same Wiener
/// process. Other grids have independent streams, so it never reuses an increment.
math::NoiseGrid make_noise_grid(const RunSpec& spec, double step);

}  // namespace ludyn::engine
