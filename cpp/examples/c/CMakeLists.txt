#   cmake -S cpp/examples/c -B build/c-example -DCMAKE_PREFIX_PATH=<where natevo is installed>
cmake_minimum_required(VERSION 3.20...4.0)
project(natevo_c_example LANGUAGES C)

find_package(natevo 0.1 REQUIRED)

add_executable(rosenbrock rosenbrock.c)
target_link_libraries(rosenbrock PRIVATE natevo::natevo)
