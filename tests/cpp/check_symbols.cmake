# cmake -DNM=nm -DLIBRARY=libnatevo.a -P check_symbols.cmake
#
# The linker keeps one copy of each inline function and template. If an object that was compiled for
# one instruction set offers such a symbol under a name that other code uses too, a CPU without AVX
# may run the AVX copy, or the application's Eigen may be mixed with the library's. So every symbol
# of such an object must carry the set's name, and no wide code may run when the program starts.
cmake_minimum_required(VERSION 3.20)

execute_process(COMMAND ${NM} --defined-only ${LIBRARY} OUTPUT_VARIABLE listing
  COMMAND_ERROR_IS_FATAL ANY)
# A blank line separates the members of the archive.
string(REPLACE "\n\n" ";" objects "${listing}")

set(checked 0)
foreach(object IN LISTS objects)
  if(NOT object MATCHES " _ZN[A-Z]*6natevo6detail[0-9](baseline|avx2|avx512)")
    continue()
  endif()
  set(name ${CMAKE_MATCH_1})
  math(EXPR checked "${checked} + 1")
  string(REGEX MATCHALL " [TWi] [^\n]+" leaks "${object}")
  # Clang's helper only calls std::terminate.
  list(FILTER leaks EXCLUDE REGEX "${name}|__clang_call_terminate")
  if(NOT name STREQUAL "baseline")
    string(REGEX MATCHALL "_GLOBAL__sub_I[^\n]+" initializers "${object}")
    list(APPEND leaks ${initializers})
  endif()
  foreach(symbol IN LISTS leaks)
    message(SEND_ERROR "${name} code can be reached from outside through ${symbol}")
  endforeach()
endforeach()

if(checked EQUAL 0)
  message(FATAL_ERROR "${LIBRARY} has no object of any instruction set")
endif()
message(STATUS "Checked the symbols of ${checked} objects")
