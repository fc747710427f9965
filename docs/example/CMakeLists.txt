cmake_minimum_required(VERSION 4.4)
project(returns LANGUAGES CXX)

find_package(ludyn 0.1 REQUIRED)
add_executable(returns returns.cpp)
target_link_libraries(returns PRIVATE ludyn::ludyn)
