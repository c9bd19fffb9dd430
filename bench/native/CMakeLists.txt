# Builds against an installed natevo if there is one, and else against this copy of the source.
cmake_minimum_required(VERSION 3.20...4.0)
project(natevo_bench LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(natevo QUIET)
if(NOT natevo_FOUND)
  add_subdirectory(../.. natevo)
endif()

add_executable(generation generation.cpp)
target_link_libraries(generation PRIVATE natevo::natevo)
