// Macros that let the math headers compile under a host compiler, nvcc and NVRTC. The headers
// include no standard header, because NVRTC has none.
//
// A GPU kernel's source configures them with these macros:
//   LUDYN_STEP_KERNEL           selects the f64 functions of device_f64.hpp.
//   LUDYN_THREAD_GROUPS         the number of warps per trajectory; it makes `any` a vote.
//   LUDYN_READ_ONLY_REGISTERS   keeps the read-only f64 vectors in registers.
#pragma once

// Host callers use gnu::flatten; with always_inline, GCC would not inline the lambdas.
#if defined(__CUDACC_RTC__)
#define LUDYN_FN __device__ __forceinline__
#elif defined(__CUDACC__)
#define LUDYN_FN __host__ __device__ inline
#else
#define LUDYN_FN inline
#endif

// For a long function with many callers: inlined copies would dominate the build time. NVRTC
// compiles one caller, whose vectors stay in registers only if everything is inlined.
#if defined(__CUDACC_RTC__)
#define LUDYN_OUT_OF_LINE LUDYN_FN
#elif defined(__CUDACC__)
#define LUDYN_OUT_OF_LINE __host__ __device__ __noinline__ inline
#else
#define LUDYN_OUT_OF_LINE [[gnu::noinline, gnu::flatten]]
#endif

// Keeps a loop with a large body from being unrolled.
#ifdef __CUDA_ARCH__
#define LUDYN_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define LUDYN_NO_UNROLL
#else
#define LUDYN_NO_UNROLL _Pragma("GCC unroll 1")
#endif

// Unrolls a loop on a GPU, where that keeps its vectors in registers.
#ifdef __CUDA_ARCH__
#define LUDYN_UNROLL _Pragma("unroll")
#else
#define LUDYN_UNROLL
#endif

// Declares a constant table that is indexed at run time.
#ifdef __CUDACC__
#define LUDYN_TABLE __constant__ constexpr
#else
#define LUDYN_TABLE constexpr
#endif

namespace ludyn::math {

using Index = long long;
using Bits32 = unsigned int;
using Bits64 = unsigned long long;

}  // namespace ludyn::math
