# The host compiler and its flags. Clang serves the linter and the fuzzer.
set(minimum_version_GNU 16)
set(minimum_version_Clang 22)
if(NOT CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL minimum_version_${CMAKE_CXX_COMPILER_ID}
   OR NOT CMAKE_CXX_COMPILER_ID MATCHES "^(GNU|Clang)$")
  message(FATAL_ERROR "ludyn requires GCC 16 or later, but ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Install GCC 16 (conda-forge's package "
    "is gxx), set CXX to its g++, and delete ${PROJECT_BINARY_DIR}.")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${LUDYN_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Programs find the modules beside them. Every run path is final at link time: CMake pads one that
# it rewrites on installation with empty entries, which mean the current directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)
# RUNPATH, unlike RPATH, lets LD_LIBRARY_PATH select another CUDA runtime.
add_link_options(LINKER:--enable-new-dtags)

# Multiply-adds are fused only where the code says so: equal players must round equally.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-ffp-contract=off>")

if(LUDYN_SANITIZE)
  set(sanitizers -fsanitize=${LUDYN_SANITIZE} -fno-sanitize-recover=all)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-Og;-g1;-UNDEBUG;-D_GLIBCXX_ASSERTIONS>")
  # At -Og, GCC takes the return of an unwritten scratch vector for a read.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
  add_link_options(${sanitizers})
else()
  # GCC 16's libstdc++ is newer than that of the machines that run the binaries. libgcc stays
  # shared, so that one unwinder serves the exceptions that leave a module.
  add_link_options(-static-libstdc++)
endif()
