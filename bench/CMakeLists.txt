add_executable(ludyn_server server.cpp)
target_link_libraries(ludyn_server PRIVATE ludyn nlohmann_json::nlohmann_json)
add_dependencies(ludyn_server ludyn_modules)
