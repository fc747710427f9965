target_sources(ludyn_tests PRIVATE format_1_test.cpp)
