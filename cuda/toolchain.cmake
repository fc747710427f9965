# Enables the CUDA language if there is a CUDA 13 toolkit and a host compiler that its nvcc accepts.
# nvcc 13.0 to 13.3 reject GCC 16. The .cu files share only plain data with the host code, so an
# older compiler can serve them.

# A validator for find_program. It records each rejection in a global property.
function(ludyn_check_host_compiler is_accepted compiler)
  # find_program offers an absolute name once for each directory that it searches.
  get_property(rejections GLOBAL PROPERTY LUDYN_NVCC_REJECTIONS)
  string(FIND "${rejections}" "  ${compiler}: " position)
  if(position GREATER_EQUAL 0)
    set(${is_accepted} FALSE PARENT_SCOPE)
    return()
  endif()
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/host_compiler_probe.cu)
  file(WRITE ${probe} "#include <concepts>\nstatic_assert(std::integral<int>);\n")
  execute_process(
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${compiler} -std=c++20 -ptx ${probe} -o ${probe}.ptx
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    string(REGEX MATCH "(error|fatal)[^\n!]*" first_error "${errors}")
    set_property(GLOBAL APPEND_STRING PROPERTY LUDYN_NVCC_REJECTIONS "  ${compiler}: ${first_error}\n")
    set(${is_accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_package(CUDAToolkit 13 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(NOTICE "Building for the CPU only: no CUDA 13 toolkit was found. For GPU support, put its "
    "nvcc on the PATH or set CUDAToolkit_ROOT.")
  return()
endif()

if(DEFINED ENV{CUDAHOSTCXX})
  set(candidates $ENV{CUDAHOSTCXX})
else()
  set(candidates ${CMAKE_CXX_COMPILER} g++-15 g++-14 g++-13 g++-12 g++-11 g++)
endif()
find_program(CMAKE_CUDA_HOST_COMPILER NAMES ${candidates} VALIDATOR ludyn_check_host_compiler)
if(NOT CMAKE_CUDA_HOST_COMPILER)
  unset(CMAKE_CUDA_HOST_COMPILER CACHE)
  get_property(rejections GLOBAL PROPERTY LUDYN_NVCC_REJECTIONS)
  message(WARNING "Building for the CPU only: nvcc ${CUDAToolkit_VERSION} accepts no host compiler "
    "that was found.\n${rejections}For GPU support, install CUDA 13.4 or later, or a g++ from 11 to "
    "15 beside GCC 16. CUDAHOSTCXX names one that is not on the PATH.")
  return()
endif()

# Without CMAKE_CUDA_ARCHITECTURES, the device code is compiled to PTX once and assembled for every
# architecture. No GPU then depends on a driver that is as new as the toolkit's PTX.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "Of the kernels that nvcc builds; OFF means all")
endif()
set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)

# These name the host compiler's libstdc++, which would be linked in place of GCC 16's.
unset(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES)
unset(CMAKE_CUDA_IMPLICIT_LINK_LIBRARIES)
