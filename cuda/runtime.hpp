// Error checking and RAII wrappers for the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ludyn/error.hpp"

namespace ludyn::cuda {

/// `action` completes "CUDA failed to ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Clears the thread's last error, which its next launch on any GPU would otherwise report.
  static_cast<void>(cudaGetLastError());
  const char* remedy = status == cudaErrorMemoryAllocation
                           ? "; free the GPU's memory, or use a smaller --chunk or --backend cpu"
                           : "";
  throw RunError(std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status) +
                 remedy);
}

/// Launches a kernel that was compiled at run time. Its parameters are the first of `arguments`.
template <class... Arguments>
void launch_kernel(cudaKernel_t kernel, int block_count, int block_threads,
                   std::size_t shared_bytes, const Arguments&... arguments) {
  void* pointers[] = {static_cast<void*>(const_cast<Arguments*>(&arguments))...};
  check(cudaLaunchKernel(kernel, block_count, block_threads, static_cast<void**>(pointers),
                         shared_bytes, nullptr),
        "launch a kernel");
}

/// A stream that does not synchronize with the default one.
class Stream {
 public:
  Stream() { check(cudaStreamCreateWithFlags(&handle_, cudaStreamNonBlocking), "create a stream"); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { static_cast<void>(cudaStreamDestroy(handle_)); }

  cudaStream_t handle() const { return handle_; }

 private:
  cudaStream_t handle_ = nullptr;
};

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : size_(size) {
    void* memory = nullptr;
    if (size > 0) check(cudaMalloc(&memory, size * sizeof(T)), "allocate memory");
    data_.reset(static_cast<T*>(memory));
  }

  T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }

  void upload(const void* values, std::size_t count) {
    if (count > 0)
      check(cudaMemcpy(data(), values, count * sizeof(T), cudaMemcpyHostToDevice),
            "copy to the GPU");
  }

  std::vector<T> download(std::size_t count) const {
    std::vector<T> values(count);
    if (count > 0)
      check(cudaMemcpy(values.data(), data(), count * sizeof(T), cudaMemcpyDeviceToHost),
            "copy from the GPU");
    return values;
  }

 private:
  // cudaFree fails only after an error that was already reported, or after runtime shutdown.
  struct Free {
    void operator()(T* memory) const { static_cast<void>(cudaFree(memory)); }
  };
  std::unique_ptr<T, Free> data_;
  std::size_t size_ = 0;
};

}  // namespace ludyn::cuda
