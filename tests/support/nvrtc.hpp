#pragma once

#include "plan/cuda_module.hpp"
#include "support/targets.hpp"

namespace ludyn::test {

/// NVRTC requires the CUDA module, but no GPU.
inline void skip_without_nvrtc() {
  try {
    engine::load_cuda_module();
  } catch (const RunError& error) {
    skip_without_cuda(error.what());
  }
}

}  // namespace ludyn::test
