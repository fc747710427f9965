if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_sources(ludyn_cpu PRIVATE
    jit/assembler.cpp jit/register_allocator.cpp jit/schedule.cpp jit/step_cache.cpp jit/trace.cpp
    jit/unroll.cpp)
  target_include_directories(ludyn_cpu SYSTEM PRIVATE ${XBYAK_INCLUDE_DIR})
endif()

# Compiles the formulas for one instruction set, with `vectors` SIMD vectors in flight.
function(ludyn_instruction_set name vectors)
  foreach(part kernels float double)
    set(target ludyn_${name}_${part})
    if(part STREQUAL kernels)
      add_library(${target} OBJECT kernels.cpp)
    else()
      add_library(${target} OBJECT steppers.cpp)
    endif()
    target_link_libraries(${target} PRIVATE ludyn_math)
    target_include_directories(${target} PRIVATE
      $<TARGET_PROPERTY:ludyn_cpu,INTERFACE_INCLUDE_DIRECTORIES>)
    target_include_directories(${target} SYSTEM PRIVATE ${XSIMD_INCLUDE_DIR})
    target_compile_definitions(${target} PRIVATE
      LUDYN_ISA=${name} LUDYN_ISA_NAME="${name}" LUDYN_REAL=${part}
      LUDYN_VECTORS=${vectors})
    # Without -fno-tree-ter, GCC undoes the interleaving of the vectors in flight. Its own
    # intrinsics' placeholder operands set off the warnings about uninitialised values.
    target_compile_options(${target} PRIVATE ${ARGN} -fno-math-errno
      "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter;-Wno-maybe-uninitialized;-Wno-uninitialized>")
    target_sources(ludyn PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
  string(TOUPPER LUDYN_HAS_${name} definition)
  target_compile_definitions(ludyn_cpu PRIVATE ${definition})
endfunction()

set(avx2_options -DLUDYN_COMPILES_STEPS -mavx2 -mfma)
set(avx512_options -DLUDYN_COMPILES_STEPS -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma)

if(LUDYN_SANITIZE)
  # One instruction set suffices. Flattening instrumented code takes GCC many minutes, so the
  # attribute is renamed.
  if(LUDYN_SANITIZE MATCHES address AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    ludyn_instruction_set(avx2 1 ${avx2_options} -Dflatten=hot)
  else()
    ludyn_instruction_set(baseline 1 -Dflatten=hot)
  endif()
else()
  ludyn_instruction_set(baseline 2)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    ludyn_instruction_set(avx2 2 ${avx2_options})
    ludyn_instruction_set(avx512 4 ${avx512_options})
  endif()
endif()
