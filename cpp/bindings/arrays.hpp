// NumPy arrays and Python numbers, to and from the library's types.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "natevo/natevo.hpp"

namespace natevo::python {

namespace py = pybind11;

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

inline std::span<const double> span_of(const Doubles& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

MatrixView view_of(const Doubles& array, const char* name);

// These two use NumPy's C interface. pybind11's array_t allocates vectors for shape and strides,
// which a cheap objective would pay for at every call.
py::object new_array(py::dtype dtype, std::span<const Py_intptr_t> shape);
void* array_data(py::handle array);

/// An uninitialised array.
template <class Scalar, class... Extents>
py::object empty_array(Extents... extents) {
  return new_array(py::dtype::of<Scalar>(), std::array{static_cast<Py_intptr_t>(extents)...});
}

template <class Scalar>
std::span<Scalar> contents(py::handle array, std::size_t size) {
  return {static_cast<Scalar*>(array_data(array)), size};
}

/// Arrays that are handed out again and again. The system clears fresh memory, which for a large
/// population takes a third of a generation, so memory that nobody refers to any more is reused.
class ArrayPool {
 public:
  template <class Scalar>
  py::object take(std::size_t rows, std::size_t columns) {
    const std::array shape{static_cast<Py_intptr_t>(rows), static_cast<Py_intptr_t>(columns)};
    return take(py::dtype::of<Scalar>(), shape, rows * columns * sizeof(Scalar));
  }

 private:
  py::object take(py::dtype dtype, std::span<const Py_intptr_t> shape, std::size_t bytes);

  /// Two, since in `X = ask()` the last X lives until the next one is made.
  std::array<py::object, 2> buffers_;
};

/// An array that takes over the vector's memory. For a short one, copying is cheaper.
template <class Scalar>
py::array to_array(std::vector<Scalar> numbers, std::vector<std::size_t> shape = {}) {
  if (shape.empty() && numbers.size() <= 512) {
    py::object copy = empty_array<Scalar>(numbers.size());
    std::ranges::copy(numbers, contents<Scalar>(copy, numbers.size()).begin());
    return py::reinterpret_steal<py::array>(copy.release());
  }
  if (shape.empty()) shape = {numbers.size()};
  auto owned = std::make_unique<std::vector<Scalar>>(std::move(numbers));
  const py::capsule owner(owned.get(),
                          [](void* vector) { delete static_cast<std::vector<Scalar>*>(vector); });
  return py::array_t<Scalar>(shape, owned.release()->data(), owner);
}

inline py::array to_array(Matrix matrix) {
  return to_array(std::move(matrix.data), {matrix.rows, matrix.columns});
}

/// Calls action(0.0) or action(0.0F).
template <class Action>
auto with_scalar(Dtype dtype, const Action& action) {
  return dtype == Dtype::float32 ? action(0.0F) : action(0.0);
}

/// What an objective returned. Anything but a float goes through natevo._values.
Outcome read_outcome(py::handle value, bool several);

/// What came back for the rows of a batch: plain numbers, or else outcomes.
struct Values {
  std::vector<double> numbers;
  std::vector<Outcome> outcomes;

  /// `source` names the culprit in an error.
  void read(py::handle values, std::size_t count, const char* source, bool several);
  /// Calls `action` with a span of whichever it holds.
  template <class Action>
  auto use(const Action& action) const {
    return outcomes.empty() ? action(std::span(numbers)) : action(std::span(outcomes));
  }
};

/// Lets other Python threads run, unless the work is so short that getting the GIL back could take
/// far longer than the work itself.
class ReleaseIfLong {
 public:
  explicit ReleaseIfLong(bool long_work) {
    if (long_work) release_.emplace();
  }

 private:
  std::optional<py::gil_scoped_release> release_;
};

inline bool has_long_generations(const Optimizer& optimizer) {
  const auto d = static_cast<double>(optimizer.dimension());
  return d * d * static_cast<double>(optimizer.popsize()) > 1e4;
}

}  // namespace natevo::python
