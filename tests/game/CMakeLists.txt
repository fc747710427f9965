target_sources(ludyn_tests PRIVATE
  catalogue_test.cpp cgroup_test.cpp families_test.cpp game_test.cpp names_test.cpp)
