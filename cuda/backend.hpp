#pragma once

#include "plan/cuda_module.hpp"

namespace ludyn::cuda {

std::unique_ptr<engine::Backend> open_backend(const Gpu& gpu);

}  // namespace ludyn::cuda
