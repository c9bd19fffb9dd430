#include "arrays.hpp"

#include <numpy/arrayobject.h>

#include <cstring>
#include <string>
#include <utility>

namespace natevo::python {
namespace {

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw py::error_already_set();
}

PyArrayObject* as_array(py::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

bool is_list_or_tuple(py::handle values) {
  return PyList_CheckExact(values.ptr()) || PyTuple_CheckExact(values.ptr());
}

bool read_float_list(py::handle values, std::vector<double>& out) {
  if (!is_list_or_tuple(values) || PySequence_Fast_GET_SIZE(values.ptr()) != std::ssize(out))
    return false;
  for (Py_ssize_t i = 0; i < std::ssize(out); ++i) {
    PyObject* item = PySequence_Fast_GET_ITEM(values.ptr(), i);
    if (!PyFloat_Check(item)) return false;
    out[i] = PyFloat_AS_DOUBLE(item);
  }
  return true;
}

bool read_float_array(py::handle values, std::vector<double>& out) {
  import_numpy();
  // Not a subclass: a masked array hides values in its data.
  if (!PyArray_CheckExact(values.ptr())) return false;
  const PyArrayObject* array = as_array(values);
  if (PyArray_NDIM(array) != 1 || PyArray_DIM(array, 0) != std::ssize(out) ||
      PyArray_TYPE(array) != NPY_DOUBLE || !PyArray_ISCARRAY_RO(array)) {
    return false;
  }
  std::memcpy(out.data(), PyArray_DATA(array), out.size() * sizeof(double));
  return true;
}

/// However many there are.
bool read_floats(py::handle values, std::vector<double>& out) {
  import_numpy();
  const bool is_vector = PyArray_CheckExact(values.ptr()) && PyArray_NDIM(as_array(values)) == 1;
  if (!is_vector && !is_list_or_tuple(values)) return false;
  out.resize(py::len(values));
  return out.empty() || read_float_list(values, out) || read_float_array(values, out);
}

}  // namespace

py::object new_array(py::dtype dtype, std::span<const Py_intptr_t> shape) {
  import_numpy();
  PyObject* array = PyArray_NewFromDescr(
      &PyArray_Type, reinterpret_cast<PyArray_Descr*>(dtype.release().ptr()),
      static_cast<int>(shape.size()), shape.data(), nullptr, nullptr, 0, nullptr);
  if (array == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(array);
}

py::object ArrayPool::take(py::dtype dtype, std::span<const Py_intptr_t> shape, std::size_t bytes) {
  // malloc reuses small blocks by itself, and huge ones should not stay around.
  if (bytes < std::size_t{4} << 20U || bytes > std::size_t{256} << 20U)
    return new_array(std::move(dtype), shape);
  // Every view of a view refers to the buffer too, or to something that does.
  const auto is_free = [&](const py::object& buffer) {
    return buffer && buffer.ref_count() == 1 &&
           std::cmp_greater_equal(PyArray_NBYTES(as_array(buffer)), bytes);
  };
  if (!is_free(buffers_[0])) std::swap(buffers_[0], buffers_[1]);
  if (!is_free(buffers_[0])) buffers_[0] = empty_array<std::uint8_t>(bytes);
  return py::array(dtype, shape, array_data(buffers_[0]), buffers_[0]);
}

void* array_data(py::handle array) { return PyArray_DATA(as_array(array)); }

MatrixView view_of(const Doubles& array, const char* name) {
  if (array.ndim() != 2) {
    throw py::value_error(std::string(name) + " has shape " +
                          std::string(py::str(array.attr("shape"))) +
                          ", but it must have two dimensions");
  }
  return {array.data(), static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1))};
}

Outcome read_outcome(py::handle value, bool several) {
  if (PyFloat_Check(value.ptr())) return {PyFloat_AS_DOUBLE(value.ptr())};
  Outcome outcome;
  if (several && read_floats(value, outcome.values)) return outcome;
  const py::object clean = py::module_::import("natevo._values").attr("as_value")(value, several);
  if (PyFloat_Check(clean.ptr())) return {PyFloat_AS_DOUBLE(clean.ptr())};
  if (several && read_floats(clean, outcome.values)) return outcome;
  outcome.values.clear();
  const auto read = [](const py::object& given, std::vector<double>& numbers) {
    const auto array = given.cast<Doubles>();
    numbers.assign(array.data(), array.data() + array.size());
    return array;
  };
  if (const py::object number = clean.attr("value"); PyFloat_Check(number.ptr())) {
    outcome.value = number.cast<double>();
  } else if (!number.is_none()) {
    read(number, outcome.values);
  }
  if (const py::object given = clean.attr("residuals"); !given.is_none()) {
    const Doubles array = read(given, outcome.residuals);
    if (array.ndim() > 1)
      outcome.residual_shape.assign(array.shape(), array.shape() + array.ndim());
  }
  read(clean.attr("inequalities"), outcome.inequalities);
  read(clean.attr("equalities"), outcome.equalities);
  return outcome;
}

void Values::read(py::handle values, std::size_t count, const char* source, bool several) {
  outcomes.clear();
  numbers.resize(count);
  if (!several && (read_float_array(values, numbers) || read_float_list(values, numbers))) return;
  const py::object clean =
      py::module_::import("natevo._values").attr("as_values")(values, count, source, several);
  if (read_float_array(clean, numbers) || read_float_list(clean, numbers)) return;
  for (const py::handle value : clean) outcomes.push_back(read_outcome(value, several));
}

}  // namespace natevo::python
