// The module's entry point, and GPU enumeration.

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>

#include "backend.hpp"
#include "compiler.hpp"
#include "probes.hpp"
#include "runtime.hpp"

namespace ludyn::cuda {
namespace {

Gpu describe_gpu(int index, int driver_version) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "query the GPU properties");
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, index), "query the GPU properties");
    return value;
  };
  return {.index = index,
          .name = properties.name,
          .architecture = 10 * properties.major + properties.minor,
          .multiprocessors = properties.multiProcessorCount,
          .clock_hz = 1e3 * attribute(cudaDevAttrClockRate),
          .memory_bytes = properties.totalGlobalMem,
          .f32_per_f64 = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio),
          .has_watchdog = attribute(cudaDevAttrKernelExecTimeout) != 0,
          .driver_version = driver_version};
}

class Module : public engine::CudaModule {
 public:
  std::vector<Gpu> list_gpus() const override {
    if (const pid_t owner = owner_pid_; owner != 0 && owner != getpid())
      throw engine::CudaForkError();
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "query the driver version");
    if (driver == 0) throw RunError("there is no NVIDIA driver");
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver) {
      throw RunError(
          fmt::format("the NVIDIA driver is for CUDA {}.{}, and CUDA 13 needs driver 580 or later",
                      driver / 1000, driver % 1000 / 10));
    }
    // A forked child gets this if another library, such as PyTorch, initialized CUDA in its parent.
    if (status == cudaErrorInitializationError)
      check(status,
            "initialize (a process that is forked after CUDA initialization cannot use CUDA)");
    if (status != cudaErrorNoDevice) check(status, "count the GPUs");
    std::vector<Gpu> found;
    for (int index = 0; index < count; ++index) {
      Gpu gpu = describe_gpu(index, driver);
      if (gpu.architecture >= engine::kMinArchitecture) found.push_back(std::move(gpu));
    }
    if (found.empty())
      throw RunError("the driver reports no GPU with compute capability 7.5 or later");
    owner_pid_ = getpid();
    return found;
  }

  std::unique_ptr<engine::Backend> open(const Gpu& gpu) const override { return open_backend(gpu); }

  std::unique_ptr<engine::Probes> open_probes(const Gpu& gpu) const override {
    return cuda::open_probes(gpu);
  }

  engine::CompiledKernel compile(const engine::KernelConfig& config,
                                 int architecture) const override {
    return KernelSource(config, architecture).compile(true);
  }

 private:
  mutable std::atomic<pid_t> owner_pid_ = 0;  // the process that first found a GPU
};

}  // namespace
}  // namespace ludyn::cuda

const ludyn::engine::CudaModule* ludyn_cuda_module() {
  static const ludyn::cuda::Module module;
  return &module;
}
