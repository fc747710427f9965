target_sources(ludyn_tests PRIVATE aliases_test.cpp bad_input_test.cpp bench_test.cpp
  commands_test.cpp long_runs_test.cpp populations_test.cpp ranks_test.cpp recipes_test.cpp
  sweep_command_test.cpp)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/docs/recipes.md ${PROJECT_BINARY_DIR}/recipes.md SYMBOLIC)
add_dependencies(ludyn_tests ludyn_program)

if(TARGET ludyn_cuda)
  add_library(old_driver MODULE old_driver.cpp)
  add_dependencies(ludyn_tests old_driver)
endif()
