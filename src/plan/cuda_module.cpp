#include "plan/cuda_module.hpp"

#include <dlfcn.h>

namespace ludyn::engine {

const CudaModule& load_cuda_module() {
  static const CudaModule* const module = [] {
    if (load_cuda_libraries != nullptr) load_cuda_libraries();
    // The executable's RUNPATH includes its own directory. The module is never closed.
    void* library = dlopen("libludyn_cuda.so", RTLD_NOW);
    void* entry = library != nullptr ? dlsym(library, "ludyn_cuda_module") : nullptr;
    if (entry == nullptr) {
      throw RunError(fmt::format(
          "the CUDA module cannot be opened ({}); it is built if nvcc is on the PATH, and needs "
          "the CUDA 13 runtime and NVRTC, which the toolkit and pip's ludyn[cuda] both bring",
          dlerror()));
    }
    return reinterpret_cast<decltype(&ludyn_cuda_module)>(entry)();
  }();
  return *module;
}

}  // namespace ludyn::engine
