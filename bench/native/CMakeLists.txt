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
find_package(pagmo QUIET)
if(pagmo_FOUND)
  target_link_libraries(generation PRIVATE Pagmo::pagmo)
  target_compile_definitions(generation PRIVATE WITH_PAGMO)
endif()

# These need the library's private headers, so an installed copy has none.
foreach(set baseline avx2 avx512)
  if(TARGET natevo_${set})
    add_executable(time_kernels_${set} EXCLUDE_FROM_ALL kernels.cpp)
    target_link_libraries(time_kernels_${set} PRIVATE natevo_${set} natevo::natevo)
  endif()
endforeach()
