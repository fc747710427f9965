# Lays out the package under python/ in the build directory, as in a wheel.
set(package ${PROJECT_BINARY_DIR}/python/ludyn)

add_compile_options(-Wno-shadow)  # for nanobind's own sources
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS arrays.cpp module.cpp)
target_include_directories(_core PRIVATE ..)
target_link_libraries(_core PRIVATE ludyn nlohmann_json::nlohmann_json)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
ludyn_export_only(_core PyInit__core)
ludyn_group_sources(_core)

file(GLOB sources CONFIGURE_DEPENDS ludyn/*)
list(FILTER sources EXCLUDE REGEX __pycache__)
get_property(modules TARGET ludyn_modules PROPERTY MODULES)
list(TRANSFORM modules REPLACE ".+" "${PROJECT_BINARY_DIR}/lib\\0.so")
file(MAKE_DIRECTORY ${package})
foreach(source ${sources} ${modules})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

set(python ${CMAKE_COMMAND} -E env --modify PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python
  ${Python_EXECUTABLE} -BP)
add_custom_command(OUTPUT ${package}/commands.pyi
  COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py ${package}/commands.pyi
  DEPENDS _core write_stub.py ${sources} VERBATIM)
add_custom_target(ludyn_python ALL DEPENDS ${package}/commands.pyi)
add_dependencies(ludyn_python ludyn_modules)

file(CONFIGURE OUTPUT ludyn-draw CONTENT [[#!/bin/sh
PYTHONPATH='@PROJECT_BINARY_DIR@/python' exec '@Python_EXECUTABLE@' -P -m ludyn "$@"
]] @ONLY)
file(COPY ${CMAKE_CURRENT_BINARY_DIR}/ludyn-draw DESTINATION ${PROJECT_BINARY_DIR}
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
