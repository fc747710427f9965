#pragma once

#include "plan/cuda_module.hpp"

namespace ludyn::cuda {

std::unique_ptr<engine::Probes> open_probes(const Gpu& gpu);

}  // namespace ludyn::cuda
