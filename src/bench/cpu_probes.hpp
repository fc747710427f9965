#pragma once

#include <memory>

#include "cpu/kernels.hpp"
#include "plan/probes.hpp"

namespace ludyn::cpu {

std::unique_ptr<engine::Probes> open_probes(int threads, const Kernels& kernels);

}  // namespace ludyn::cpu
