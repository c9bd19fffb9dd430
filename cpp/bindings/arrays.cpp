#include "arrays.hpp"

#include <cstring>
#include <string>

namespace natevo::python {
namespace {

bool read_float_list(py::handle values, std::vector<double>& out) {
  if (!PyList_CheckExact(values.ptr()) || PyList_GET_SIZE(values.ptr()) != std::ssize(out))
    return false;
  for (Py_ssize_t i = 0; i < std::ssize(out); ++i) {
    PyObject* item = PyList_GET_ITEM(values.ptr(), i);
    if (!PyFloat_Check(item)) return false;
    out[i] = PyFloat_AS_DOUBLE(item);
  }
  return true;
}

bool read_float_array(py::handle values, std::vector<double>& out) {
  // Not a subclass: a masked array hides values in its data.
  if (Py_TYPE(values.ptr()) != py::detail::npy_api::get().PyArray_Type_) return false;
  const auto* array = py::detail::array_proxy(values.ptr());
  if (array->nd != 1 || array->dimensions[0] != std::ssize(out) ||
      array->strides[0] != sizeof(double) || array->descr != py::dtype::of<double>().ptr()) {
    return false;
  }
  std::memcpy(out.data(), array->data, out.size() * sizeof(double));
  return true;
}

}  // namespace

MatrixView view_of(const Doubles& array, const char* name) {
  if (array.ndim() != 2) {
    throw py::value_error(std::string(name) + " has shape " +
                          std::string(py::str(array.attr("shape"))) +
                          ", but it must have two dimensions");
  }
  return {array.data(), static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1))};
}

double read_number(py::handle value) {
  if (PyFloat_Check(value.ptr())) return PyFloat_AS_DOUBLE(value.ptr());
  return py::module_::import("natevo._values").attr("as_number")(value).cast<double>();
}

void read_numbers(py::handle values, std::size_t count, const char* source,
                  std::vector<double>& out) {
  out.resize(count);
  if (read_float_array(values, out) || read_float_list(values, out)) return;
  const Doubles clean =
      py::module_::import("natevo._values").attr("as_numbers")(values, count, source);
  out.assign(clean.data(), clean.data() + clean.size());
}

}  // namespace natevo::python
