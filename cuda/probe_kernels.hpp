// The kernels that measure a GPU's peak rates. nvcc compiles this header.
#pragma once

#include <cuda_runtime_api.h>

#include "launch.hpp"
#include "ludyn/math/kernel/probe_chains.hpp"

namespace ludyn::cuda {

/// A multiply-add issues in every cycle, so a thread needs many chains to hide the loop's overhead.
inline constexpr int kProbeChains = 32;

/// `starts` has kProbeChains values per thread of a block, and `ends` receives one.
cudaError_t launch_chains(int block_count, math::Operation operation, bool is_f32, int round_count,
                          const double* starts, double* ends);

/// Adds 1 to each value. `count` is a multiple of 2 kBlockThreads.
cudaError_t launch_increment(double* values, math::Index count);

}  // namespace ludyn::cuda
