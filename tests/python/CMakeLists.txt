# One test per file, so that files run in parallel. The high COST schedules them first.
file(GLOB files CONFIGURE_DEPENDS test_*.py)
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python
  LUDYN_PROGRAM=$<TARGET_FILE:ludyn_program> LUDYN_SERVER=$<TARGET_FILE:ludyn_server>)
foreach(file ${files})
  cmake_path(GET file STEM name)
  add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${file})
  set_tests_properties(Python.${name} PROPERTIES COST 100 TIMEOUT 600 ENVIRONMENT "${environment}")
endforeach()
