#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "bindings.hpp"

namespace py = pybind11;
using namespace py::literals;

namespace {

/// From the code, OSError picks its subclass, such as FileNotFoundError.
void set_os_error(const std::error_code& code, const py::str& path) {
#ifdef _WIN32
  if (code.category() == std::system_category()) {
    PyErr_SetExcFromWindowsErrWithFilenameObject(PyExc_OSError, code.value(), path.ptr());
    return;
  }
#endif
  py::set_error(PyExc_OSError, py::make_tuple(code.value(), code.message(), path));
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  auto& checkpoint_error =
      py::register_exception<natevo::CheckpointError>(module, "CheckpointError", PyExc_ValueError);
  checkpoint_error.attr("__module__") = "natevo";
  checkpoint_error.attr("__doc__") =
      "A checkpoint that is damaged, too new, or from another problem.";
  py::register_local_exception_translator(
      [](std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
        try {
          if (thrown) std::rethrow_exception(thrown);
        } catch (const std::filesystem::filesystem_error& error) {
          set_os_error(error.code(), py::str(py::cast(error.path1())));
        }
      });

  module.attr("version") = NATEVO_VERSION;
  module.def("build_info", [] {
    const natevo::BuildInfo info = natevo::build_info();
    return py::dict("version"_a = info.version, "compiler"_a = info.compiler,
                    "eigen"_a = info.eigen, "instruction_set"_a = info.instruction_set,
                    "available"_a = info.available);
  });
  natevo::python::bind_kernels(module);
  natevo::python::bind_evaluations(module);
  natevo::python::bind_optimizer(module);
  natevo::python::bind_native(module);
  natevo::python::bind_minimizer(module);
}
