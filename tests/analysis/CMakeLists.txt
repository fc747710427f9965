target_sources(ludyn_tests PRIVATE
  analyze_test.cpp bimatrix_equilibria_test.cpp decomposition_test.cpp guarantees_test.cpp
  harmonic_test.cpp mixed_equilibria_test.cpp mixed_play_test.cpp responses_test.cpp)
