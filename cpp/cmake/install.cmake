include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME native)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/natevo)
write_basic_package_version_file(natevoConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS natevo EXPORT natevoTargets)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT natevoTargets NAMESPACE natevo:: DESTINATION ${package_folder})
install(FILES cmake/natevoConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/natevoConfigVersion.cmake
  DESTINATION ${package_folder})
