// The interface of libludyn_cuda.so. It is loaded only when a GPU is requested, so one build starts
// quickly and also runs without CUDA.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ludyn/devices.hpp"
#include "ludyn/error.hpp"
#include "plan/backend.hpp"
#include "plan/probes.hpp"

namespace ludyn::engine {

inline constexpr int kMinArchitecture = 75;

struct CompiledKernel {
  std::string image;  ///< the binary that the CUDA runtime loads
  std::string ptx;
  std::string log;  ///< includes the report of ptxas
};

/// CUDA cannot be used in a process that was forked after CUDA had started.
class CudaForkError : public RunError {
 public:
  CudaForkError()
      : RunError(
            "this process was forked after CUDA had started, and CUDA does not work after fork; "
            "start workers with multiprocessing's 'spawn' or 'forkserver' method") {}
};

class CudaModule {
 public:
  virtual ~CudaModule() = default;
  /// Throws RunError if there is no usable GPU.
  virtual std::vector<Gpu> list_gpus() const = 0;
  virtual std::unique_ptr<Backend> open(const Gpu& gpu) const = 0;
  virtual std::unique_ptr<Probes> open_probes(const Gpu& gpu) const = 0;
  /// Compiles the kernel for an architecture such as 90, with no GPU and no cache.
  virtual CompiledKernel compile(const KernelConfig& config, int architecture) const = 0;
};

/// An optional hook that loads the module's dependencies before dlopen.
inline void (*load_cuda_libraries)() = nullptr;

/// Loads the module on first use. Throws RunError if dlopen fails.
const CudaModule& load_cuda_module();

}  // namespace ludyn::engine

extern "C" [[gnu::visibility("default")]] const ludyn::engine::CudaModule* ludyn_cuda_module();
