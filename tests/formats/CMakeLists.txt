target_sources(ludyn_tests PRIVATE
  atomic_file_test.cpp game_files_test.cpp json_test.cpp nfg_test.cpp number_test.cpp numpy_test.cpp
  limits_test.cpp public_games_test.cpp table_test.cpp
  matrix_test.cpp profile_table_test.cpp table_margins_test.cpp)
