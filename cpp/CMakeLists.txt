find_package(Threads REQUIRED)
set(natevo_warnings -Wall -Wextra)

# The API and the run are compiled once, for any CPU.
file(GLOB run_sources CONFIGURE_DEPENDS src/api/*.cpp src/run/*.cpp src/shared/*.cpp)
add_library(natevo ${run_sources})
add_library(natevo::natevo ALIAS natevo)
target_include_directories(natevo
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_compile_features(natevo PUBLIC cxx_std_20)
target_compile_options(natevo PRIVATE ${natevo_warnings})
target_compile_definitions(natevo PRIVATE NATEVO_VERSION="${PROJECT_VERSION}"
  NATEVO_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(natevo PRIVATE Threads::Threads)

# Most compile time goes into reading headers and instantiating Eigen, so files are compiled in
# groups. A new method then adds only its own code.
option(NATEVO_UNITY_BUILD "Compile source files in groups" ON)
set_target_properties(natevo PROPERTIES UNITY_BUILD ${NATEVO_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 16)

include(cmake/instruction_sets.cmake)
include(cmake/install.cmake)
