# Compiles the kernels and the methods once for each instruction set, and adds them to the library.

if(TARGET Eigen3::Eigen)
  set(eigen_headers $<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>)
else()
  # Eigen's own package file rejects 5.0 when asked for 3.4, and the copy that pip installs has none.
  find_path(EIGEN3_INCLUDE_DIR Eigen/Core PATH_SUFFIXES eigency/eigen eigen3 REQUIRED
    DOC "The folder that holds Eigen/Core, version 3.4 or later")
  set(eigen_headers ${EIGEN3_INCLUDE_DIR})
  if(SKBUILD)
    # pip unpacks Eigen into a new folder for each build. A copy that keeps its path and its dates
    # lets the next install reuse the objects.
    set(eigen_headers ${CMAKE_CURRENT_BINARY_DIR}/eigen)
    file(GLOB_RECURSE names RELATIVE ${EIGEN3_INCLUDE_DIR} ${EIGEN3_INCLUDE_DIR}/Eigen/*)
    foreach(name IN LISTS names)
      configure_file(${EIGEN3_INCLUDE_DIR}/${name} ${eigen_headers}/${name} COPYONLY)
    endforeach()
  endif()
endif()

set(default_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm" AND DEFINED flags_avx2)
  list(APPEND default_sets avx2 avx512)
endif()
set(NATEVO_INSTRUCTION_SETS ${default_sets} CACHE STRING "Any of baseline, avx2 and avx512")

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 warns inside Eigen 3.4, about a resize whose allocation fails.
  list(APPEND natevo_flags -Wno-use-after-free)
endif()

option(NATEVO_DEBUG_KERNELS "Keep Eigen's assertions and the build's own -O level in the kernels" OFF)
if(NATEVO_DEBUG_KERNELS)
  list(LENGTH NATEVO_INSTRUCTION_SETS set_count)
  if(NOT set_count EQUAL 1)
    message(FATAL_ERROR "NATEVO_INSTRUCTION_SETS is ${NATEVO_INSTRUCTION_SETS}, but it must name "
      "one set with NATEVO_DEBUG_KERNELS: sets share the functions that are not inlined")
  endif()
  set(optimization -UNDEBUG)
endif()

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/*.cpp)
file(GLOB_RECURSE method_sources CONFIGURE_DEPENDS src/methods/*.cpp)
list(REMOVE_ITEM method_sources ${run_sources})

# Files that instantiate the same parts of Eigen share a group. More groups take longer in all, and
# fewer need more memory.
function(natevo_group name pattern)
  set(sources ${kernel_sources} ${method_sources})
  list(FILTER sources INCLUDE REGEX "/src/${pattern}[^/]*$")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
endfunction()
natevo_group(kernels "kernels/")
natevo_group(algebra "kernels/(cholesky|fisher|inverse|product|spectrum)")
natevo_group(methods "methods/(base/)?")
natevo_group(linear "methods/(base/(gaussian|linear)_|crfmnes|lm_nes|pgpe|r1nes|snes|sweep/)")
natevo_group(archive "methods/archive/?")

# Ninja starts a job for each core, however little memory there is. Run one for about each 2 GB.
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR jobs "(${megabytes} + 2047) / 2048")
set_property(GLOBAL APPEND PROPERTY JOB_POOLS natevo_kernels=${jobs})

foreach(set IN LISTS NATEVO_INSTRUCTION_SETS)
  if(NOT DEFINED flags_${set})
    message(FATAL_ERROR "NATEVO_INSTRUCTION_SETS has ${set}, but each must be baseline, avx2 or "
      "avx512, and on Windows the last two need Clang")
  endif()
  add_library(natevo_${set} OBJECT ${kernel_sources} ${method_sources})
  # PUBLIC reaches only the test and the benchmark of the kernels: the library takes the objects.
  target_include_directories(natevo_${set} PUBLIC include src)
  target_include_directories(natevo_${set} SYSTEM PUBLIC ${eigen_headers})
  # The linker keeps one copy of each inline function, and it must never be a wide one. So Eigen is
  # renamed (at baseline too, because the application may have its own), small std:: functions are
  # inlined by -O3 even in a debug build, and link-time optimisation stays off.
  target_compile_definitions(natevo_${set} PUBLIC NATEVO_ISA=${set} Eigen=natevo_eigen_${set}
    EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)
  target_compile_options(natevo_${set} PUBLIC ${natevo_flags} ${flags_${set}}
    ${optimization} ${kernel_flags})
  set_target_properties(natevo_${set} PROPERTIES
    UNITY_BUILD ${NATEVO_UNITY_BUILD} UNITY_BUILD_MODE GROUP JOB_POOL_COMPILE natevo_kernels
    CXX_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)
  target_sources(natevo PRIVATE $<TARGET_OBJECTS:natevo_${set}>)
  target_compile_definitions(natevo PRIVATE NATEVO_HAS_${set})
endforeach()
