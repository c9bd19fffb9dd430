# A C project links the static library with the C++ compiler, which brings the C++ runtime.
if(NOT CMAKE_CXX_COMPILER_LOADED)
  enable_language(CXX)
endif()
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/natevoTargets.cmake")
