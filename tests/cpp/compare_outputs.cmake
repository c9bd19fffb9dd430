# cmake -DFIRST=program -DSECOND=program -P compare_outputs.cmake
# Both must succeed and print the same, whichever instruction set the library uses.
cmake_minimum_required(VERSION 3.20)

foreach(name baseline avx2 avx512)
  set(ENV{NATEVO_INSTRUCTION_SET} ${name})
  execute_process(COMMAND ${FIRST} OUTPUT_VARIABLE first COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${SECOND} OUTPUT_VARIABLE second COMMAND_ERROR_IS_FATAL ANY)
  if(first STREQUAL "" OR NOT first STREQUAL second)
    message(SEND_ERROR "With ${name}, ${FIRST} printed\n${first}and ${SECOND} printed\n${second}")
  endif()
endforeach()
