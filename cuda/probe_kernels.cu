#define LUDYN_STEP_KERNEL
#include "probe_kernels.hpp"

namespace ludyn::cuda {
namespace {

// All blocks store identical `ends`. `starts` is read from memory, so that the compiler cannot
// merge the equal chains.
template <class Real>
__global__ void __launch_bounds__(kBlockThreads)
    iterate_chains(math::Operation operation, int round_count, const double* starts, double* ends) {
  math::initialize_exp2_table();
  const auto load = [&](int k) {
    return static_cast<Real>(starts[k * kBlockThreads + threadIdx.x]);
  };
  ends[threadIdx.x] = math::run_chains<kProbeChains>(operation, round_count, load);
}

__global__ void __launch_bounds__(kBlockThreads) increment_pairs(double2* pairs) {
  double2& pair = pairs[Chunk::thread()];
  const double2 old = pair;
  pair = {old.x + 1, old.y + 1};
}

}  // namespace

cudaError_t launch_chains(int block_count, math::Operation operation, bool is_f32, int round_count,
                          const double* starts, double* ends) {
  const auto kernel = is_f32 ? iterate_chains<float> : iterate_chains<double>;
  kernel<<<block_count, kBlockThreads>>>(operation, round_count, starts, ends);
  return cudaGetLastError();
}

cudaError_t launch_increment(double* values, math::Index count) {
  increment_pairs<<<count / 2 / kBlockThreads, kBlockThreads>>>(reinterpret_cast<double2*>(values));
  return cudaGetLastError();
}

}  // namespace ludyn::cuda
