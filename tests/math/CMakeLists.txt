target_sources(ludyn_tests PRIVATE formulas_test.cpp)
target_include_directories(ludyn_tests SYSTEM PRIVATE ${XSIMD_INCLUDE_DIR})
