# An application that uses natevo in either of the two ways:
#   cmake -S cpp/examples -B build/example -DCMAKE_PREFIX_PATH=<where natevo is installed>
#   cmake -S cpp/examples -B build/example -DNATEVO_FOLDER=<a copy of the source>
cmake_minimum_required(VERSION 3.20...4.0)
project(natevo_example LANGUAGES CXX)

if(NATEVO_FOLDER)
  add_subdirectory(${NATEVO_FOLDER} natevo)
else()
  find_package(natevo 0.1 REQUIRED)
endif()

add_executable(fit fit.cpp)
target_link_libraries(fit PRIVATE natevo::natevo)
