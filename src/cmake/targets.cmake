# Properties that several targets share.

# Compiles the sources of each directory as one translation unit, which parses and instantiates
# their common templates once.
function(ludyn_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LUDYN_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    if(source MATCHES "\\.cpp$")
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source PARENT_PATH directory)
      cmake_path(GET directory FILENAME group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Makes src/NAME an object library. Its include path has a link to its own directory and to those of
# the layers that follow NAME in the call, so including any other layer does not compile.
function(ludyn_add_layer name)
  set(target ludyn_${name})
  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${include_root}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  # These are compiled by their directories' own rules.
  list(FILTER sources EXCLUDE REGEX "/(cli/main|cpu/kernels|cpu/steppers|cpu/jit/[a-z_]+)\\.cpp$")
  add_library(${target} OBJECT ${sources})
  list(TRANSFORM ARGN PREPEND ludyn_)
  target_include_directories(${target} PUBLIC ${include_root} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PUBLIC ${ARGN} ludyn_fmt
    PRIVATE nlohmann_json::nlohmann_json Eigen3::Eigen Boost::headers CLI11::CLI11)
  if(name STREQUAL support)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map>
      <optional> <span> <vector> <fmt/format.h> <fmt/ranges.h>)
  elseif(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM ludyn_support)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LUDYN_UNITY} UNITY_BUILD_BATCH_SIZE 16)
  target_sources(ludyn PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

# Exports only a module's entry point, so that its libstdc++ cannot bind to another in the process.
function(ludyn_export_only target symbol)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${symbol}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script},--gc-sections)
endfunction()

# A library that programs open on demand. It may include the headers of `layer`. Its run path
# names the libraries that it links.
function(ludyn_add_module target entry_point layer)
  add_library(${target} MODULE ${ARGN})
  target_include_directories(${target} PRIVATE
    $<TARGET_PROPERTY:ludyn_${layer},INTERFACE_INCLUDE_DIRECTORIES>)
  ludyn_export_only(${target} ${entry_point})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "" INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(ludyn_modules ${target})
  set_property(TARGET ludyn_modules APPEND PROPERTY MODULES ${target})
endfunction()
