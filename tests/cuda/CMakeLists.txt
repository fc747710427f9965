# The cache needs no CUDA, so it is tested on every machine.
target_sources(ludyn_tests PRIVATE
  cache_test.cpp compile_test.cpp runtime_test.cpp thread_group_test.cpp
  ${PROJECT_SOURCE_DIR}/cuda/kernel_cache.cpp)

if(TARGET ludyn_cuda)
  # Thread-group kernels have a smaller exp2 table.
  foreach(kernel thread group)
    set(target ludyn_${kernel}_f64_test)
    add_executable(${target} device_f64_test.cu)
    target_compile_definitions(${target} PRIVATE $<$<STREQUAL:${kernel},group>:LUDYN_THREAD_GROUPS=1>)
    target_compile_options(${target} PRIVATE --fmad=false)
    target_link_libraries(${target} PRIVATE ludyn_math CUDA::cudart)
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY None)
    add_test(NAME CudaF64Functions.MeetTheirErrorBounds/${kernel} COMMAND ${target})
    set_tests_properties(CudaF64Functions.MeetTheirErrorBounds/${kernel} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()
