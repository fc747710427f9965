#include "ludyn/math/kernel/initialize.hpp"
#include "ludyn/math/kernel/measure.hpp"
#include "state_kernels.hpp"

namespace ludyn::cuda {
namespace {

using Row = math::Columns<double>;

__global__ void __launch_bounds__(kBlockThreads)
    initialize_states(const __grid_constant__ math::KernelParams params,
                      const __grid_constant__ math::InitialColumns columns, math::RowStride rows,
                      const __grid_constant__ Chunk chunk) {
  chunk.for_each_trajectory<double>([&](math::Index k, const Row& state, const auto& scratch) {
    math::initialize_state(params, columns, {rows.first + k * rows.stride, rows.stride},
                           Row{chunk.table + k, chunk.stride}, state, scratch);
  });
}

__global__ void __launch_bounds__(kBlockThreads)
    measure_states(const __grid_constant__ math::KernelParams params,
                   const __grid_constant__ math::OutputColumns columns,
                   const __grid_constant__ Chunk chunk) {
  chunk.for_each_trajectory<double>([&](math::Index k, const Row& state, const auto& scratch) {
    math::measure_state(params, columns, Row{chunk.table + k, chunk.stride}, state, scratch);
  });
}

__global__ void __launch_bounds__(kBlockThreads)
    process_block_boundary(const __grid_constant__ math::KernelParams params,
                           BlockBoundary boundary, const __grid_constant__ Chunk chunk) {
  chunk.for_each_trajectory<double>([&](math::Index, const Row& state, const auto&) {
    if (boundary == BlockBoundary::begin) return math::Tangents(params, state).begin_block();
    if (params.state.tangents != math::kAbsent) math::Tangents(params, state).end_block();
    if (params.state.tie_root != math::kAbsent) math::restore_ties(params, state);
  });
}

}  // namespace

cudaError_t launch_block_boundary(const math::KernelParams& params, BlockBoundary boundary,
                                  const Chunk& chunk) {
  const auto block_count = static_cast<int>((chunk.count + kBlockThreads - 1) / kBlockThreads);
  process_block_boundary<<<block_count, kBlockThreads>>>(params, boundary, chunk);
  return cudaGetLastError();
}

cudaError_t launch_initialize(int block_count, const math::KernelParams& params,
                              const math::InitialColumns& columns, math::RowStride rows,
                              const Chunk& chunk) {
  initialize_states<<<block_count, kBlockThreads>>>(params, columns, rows, chunk);
  return cudaGetLastError();
}

cudaError_t launch_measure(int block_count, const math::KernelParams& params,
                           const math::OutputColumns& columns, const Chunk& chunk) {
  measure_states<<<block_count, kBlockThreads>>>(params, columns, chunk);
  return cudaGetLastError();
}

}  // namespace ludyn::cuda
