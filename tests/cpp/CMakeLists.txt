# The C and C++ tests. They use the public headers only, so they build with the library
# (NATEVO_BUILD_TESTS) or, as a project of their own, against an installed copy.
cmake_minimum_required(VERSION 3.20...4.0)
project(natevo_tests LANGUAGES C CXX)
enable_testing()

if(NOT TARGET natevo::natevo)
  find_package(natevo REQUIRED)
endif()
find_package(doctest 2.4.9 REQUIRED)
find_package(Threads REQUIRED)
cmake_path(SET repository NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Values are compared to the bit, so an objective must round alike wherever it is inlined.
if(MSVC)
  add_compile_options(/bigobj /utf-8 /fp:precise)
else()
  add_compile_options(-Wall -Wextra -Wpedantic -ffp-contract=off -fno-fast-math)
endif()
add_compile_definitions(NATEVO_FIXTURES="${repository}/tests/fixtures")
link_libraries(natevo::natevo Threads::Threads)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.cpp)
add_executable(test_natevo main.cpp ${test_sources})
target_link_libraries(test_natevo PRIVATE doctest::doctest)
target_compile_definitions(test_natevo PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(test_natevo PRIVATE -O0)
set_target_properties(test_natevo PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME interface COMMAND test_natevo --test-suite-exclude=threads,forgery,long)
foreach(suite threads forgery long)
  add_test(NAME ${suite} COMMAND test_natevo --test-suite=${suite})
endforeach()

add_executable(test_c_interface test_c_interface.c)
add_test(NAME c_interface COMMAND test_c_interface)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz_checkpoint EXCLUDE_FROM_ALL fuzz_checkpoint.cpp)
  target_compile_options(fuzz_checkpoint PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_checkpoint PRIVATE -fsanitize=fuzzer)
endif()

include(kernels.cmake)

# The rest is about the library as it ships, and a build for debugging has nothing to add.
if(NATEVO_DEBUG_KERNELS)
  return()
endif()

include(documents.cmake)

get_target_property(library_type natevo::natevo TYPE)
if(library_type STREQUAL "STATIC_LIBRARY" AND NOT APPLE AND NOT MSVC)
  add_test(NAME symbols COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
    -DLIBRARY=$<TARGET_FILE:natevo::natevo> -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)
endif()

if(cpu_runs_avx2 AND NOT CMAKE_CROSSCOMPILING)
  find_path(EIGEN3_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigen3 REQUIRED)
  # At -O0 nothing is inlined, so the linker is offered the application's copy of every function.
  foreach(name own_eigen own_eigen_avx2)
    add_executable(${name} own_eigen.cpp)
    target_include_directories(${name} SYSTEM PRIVATE ${EIGEN3_INCLUDE_DIR})
    target_compile_options(${name} PRIVATE -O0)
  endforeach()
  target_compile_options(own_eigen_avx2 PRIVATE -mavx2 -mfma)
  add_test(NAME own_eigen COMMAND ${CMAKE_COMMAND} -DFIRST=$<TARGET_FILE:own_eigen>
    -DSECOND=$<TARGET_FILE:own_eigen_avx2> -P ${CMAKE_CURRENT_SOURCE_DIR}/compare_outputs.cmake)
endif()
