// The kernels with a thread per whole state. They are not specialized, so nvcc builds them.
#pragma once

#include <cuda_runtime_api.h>

#include "launch.hpp"

namespace ludyn::cuda {

cudaError_t launch_initialize(int block_count, const math::KernelParams& params,
                              const math::InitialColumns& columns, math::RowStride rows,
                              const Chunk& chunk);
cudaError_t launch_measure(int block_count, const math::KernelParams& params,
                           const math::OutputColumns& columns, const Chunk& chunk);

enum class BlockBoundary { begin, end };

/// The work on tangents and ties between step blocks, which a thread group's partial states cannot
/// do.
cudaError_t launch_block_boundary(const math::KernelParams& params, BlockBoundary boundary,
                                  const Chunk& chunk);

}  // namespace ludyn::cuda
