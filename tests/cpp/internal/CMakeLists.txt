# Tests of the library's private parts. They need its sources, so they build only in its tree.
find_package(doctest 2.4.9 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS test_*.cpp)
add_executable(test_internal ../main.cpp ${sources})
target_include_directories(test_internal PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(test_internal PRIVATE natevo::natevo doctest::doctest)
target_compile_definitions(test_internal PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(test_internal PRIVATE
  "$<IF:$<BOOL:${MSVC}>,/utf-8,-O0;-Wall;-Wextra;-Wpedantic;-ffp-contract=off>")
set_target_properties(test_internal PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_SCAN_FOR_MODULES OFF)
set_source_files_properties(../main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME internal COMMAND test_internal)
