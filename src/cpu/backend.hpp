#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cpu/kernels.hpp"
#include "plan/backend.hpp"

namespace ludyn::cpu {

/// The kernels for each instruction set that this processor supports, fastest first.
std::vector<const Kernels*> list_supported_kernels();

/// The kernels that the environment variable LUDYN_ISA names, or else the fastest.
const Kernels& select_kernels();

/// Whether a small game's steps are JIT-compiled. The results are bit-identical either way. The
/// environment variable LUDYN_JIT=0 overrides `compiled`.
enum class Steps { compiled, generic };

std::unique_ptr<engine::Backend> open_backend(int thread_count,
                                              const Kernels& kernels = select_kernels(),
                                              Steps steps = Steps::compiled);

/// Opens a back end that JIT-compiles steps only if the batch takes longer than compilation.
std::unique_ptr<engine::Backend> open_backend_for_batch(const engine::KernelConfig& config,
                                                        std::int64_t trajectories,
                                                        int thread_count);

}  // namespace ludyn::cpu
