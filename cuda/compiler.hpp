// Generates and compiles a kernel for one shape, regularizer set, rule, observer and precision.
#pragma once

#include <string>

#include "plan/cuda_module.hpp"
#include "tiling.hpp"

namespace ludyn::cuda {

class KernelSource {
 public:
  KernelSource(const engine::KernelConfig& config, int architecture);

  /// The cache key: all inputs that determine the compiled kernel.
  std::string key() const;
  /// If `report`, NVRTC's cache is bypassed so that the log contains ptxas's resource usage.
  engine::CompiledKernel compile(bool report = false) const;

 private:
  std::string text_;
  std::vector<std::string> options_;
};

/// Predicts the time of KernelSource::compile on one core, within a factor of about 2.
double estimate_compile_seconds(const engine::KernelConfig& config, const Tiling& tiling);

}  // namespace ludyn::cuda
