# The formulas, which g++, nvcc and NVRTC all compile. They are C++20, and are not installed.
add_library(ludyn_math INTERFACE)
file(GLOB_RECURSE math_headers CONFIGURE_DEPENDS ludyn/math/*.hpp)
target_sources(ludyn_math INTERFACE FILE_SET HEADERS FILES ${math_headers})
