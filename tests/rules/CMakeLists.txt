target_sources(ludyn_tests PRIVATE
  built_in_test.cpp experiments_test.cpp hazards_test.cpp library_test.cpp property_test.cpp
  published_test.cpp reference_test.cpp runs_test.cpp semantics_test.cpp)
