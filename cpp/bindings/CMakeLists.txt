find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
# NO_EXTRAS: link-time optimisation would gain little here and slow every install.
pybind11_add_module(_core MODULE NO_EXTRAS ${binding_sources})
target_link_libraries(_core PRIVATE natevo::natevo Python::NumPy)
target_compile_options(_core PRIVATE "$<IF:$<BOOL:${MSVC}>,/utf-8,-Wall;-Wextra>")
target_compile_definitions(_core PRIVATE NATEVO_VERSION="${PROJECT_VERSION}"
  NPY_NO_DEPRECATED_API=NPY_1_7_API_VERSION)
set_target_properties(_core PROPERTIES UNITY_BUILD ${NATEVO_UNITY_BUILD})
install(TARGETS _core DESTINATION natevo COMPONENT python)
