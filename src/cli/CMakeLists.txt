# The installed program differs only in its run path.
add_library(ludyn_main OBJECT main.cpp)
target_link_libraries(ludyn_main PUBLIC ludyn)
foreach(program ludyn_program ludyn_installed_program)
  add_executable(${program})
  set_target_properties(${program} PROPERTIES OUTPUT_NAME ludyn)
  target_link_libraries(${program} PRIVATE ludyn_main)
endforeach()
add_dependencies(ludyn_program ludyn_modules ludyn_installed_program)
set_target_properties(ludyn_installed_program PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
