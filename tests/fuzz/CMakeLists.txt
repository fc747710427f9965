# A separate project, since it requires clang and only the readers. `make fuzz` builds and runs it.
cmake_minimum_required(VERSION 4.4)
project(ludyn_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(LUDYN_UNITY ON)
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/src/cmake/targets.cmake)
find_package(fmt REQUIRED)

file(GLOB readers CONFIGURE_DEPENDS ${root}/src/formats/*.cpp ${root}/src/game/*.cpp
  ${root}/src/language/*.cpp)
add_executable(ludyn readers_fuzz.cpp ${readers} ${root}/src/support/atomic_file.cpp
  ${root}/src/support/cgroup.cpp ${root}/src/support/utf8.cpp)
ludyn_group_sources(ludyn)
include(${root}/src/cmake/rule_library.cmake)
ludyn_embed_rule_library(ludyn)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
set_target_properties(ludyn PROPERTIES OUTPUT_NAME readers_fuzz)
target_include_directories(ludyn PRIVATE ${root}/include ${root}/src ${root}/tests)
target_compile_definitions(ludyn PRIVATE _GLIBCXX_ASSERTIONS)
target_compile_options(ludyn PRIVATE -O1 -g1 ${sanitizers})
target_link_libraries(ludyn PRIVATE fmt::fmt minizip z ${sanitizers})
