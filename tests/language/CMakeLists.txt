target_sources(ludyn_tests PRIVATE
  parser_test.cpp errors_test.cpp properties_test.cpp settings_test.cpp commands_test.cpp)
