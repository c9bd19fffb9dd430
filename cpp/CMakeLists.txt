find_package(Threads REQUIRED)
include(cmake/flags.cmake)

# The API and the run are compiled once, for any CPU.
set(run_folders shared platform checkpoint methods/distribution problem evaluation search answer run pareto api)
if(WIN32)
  list(APPEND run_folders platform/windows)
else()
  list(APPEND run_folders platform/posix)
endif()
list(TRANSFORM run_folders REPLACE ".+" "src/\\0/*.cpp" OUTPUT_VARIABLE run_patterns)
file(GLOB run_sources CONFIGURE_DEPENDS ${run_patterns})
add_library(natevo ${run_sources})
add_library(natevo::natevo ALIAS natevo)
target_include_directories(natevo
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_compile_features(natevo PUBLIC cxx_std_20)
target_compile_options(natevo PRIVATE ${natevo_flags})
target_compile_definitions(natevo PRIVATE NATEVO_VERSION="${PROJECT_VERSION}"
  NATEVO_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(natevo PRIVATE Threads::Threads)
if(BUILD_SHARED_LIBS)
  set_target_properties(natevo PROPERTIES CXX_VISIBILITY_PRESET default VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} WINDOWS_EXPORT_ALL_SYMBOLS ON)
endif()

# Most compile time goes into reading headers and instantiating Eigen, so files are compiled in
# groups. A new method then adds only its own code.
option(NATEVO_UNITY_BUILD "Compile source files in groups" ON)
set_target_properties(natevo PROPERTIES UNITY_BUILD ${NATEVO_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
# The macros of windows.h, such as `near` and `small`, must not reach the other files.
file(GLOB windows_sources src/platform/windows/*.cpp)
set_source_files_properties(${windows_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS "NOMINMAX;WIN32_LEAN_AND_MEAN")

include(cmake/instruction_sets.cmake)
include(cmake/install.cmake)
