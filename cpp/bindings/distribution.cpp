// A Python object as a Distribution.
#include "bindings.hpp"

namespace natevo::python {
namespace {

/// Wraps a natevo._distribution.Adapter, which checks what the user's object returns. The library
/// may call it, and destroy it, without the GIL.
class PythonDistribution final : public Distribution {
 public:
  explicit PythonDistribution(py::object adapter) : adapter_(std::move(adapter)) {}
  PythonDistribution(const PythonDistribution&) = delete;
  PythonDistribution& operator=(const PythonDistribution&) = delete;
  ~PythonDistribution() override {
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(adapter_.release().ptr());
    PyGILState_Release(state);
  }

  const py::object& adapter() const { return adapter_; }

  std::unique_ptr<Distribution> clone() const override {
    const py::gil_scoped_acquire gil;
    return std::make_unique<PythonDistribution>(adapter_.attr("clone")());
  }

  std::vector<double> parameters() const override {
    const py::gil_scoped_acquire gil;
    const Doubles array = adapter_.attr("parameters")();
    return {array.data(), array.data() + array.size()};
  }

  void set_parameters(std::span<const double> parameters) override {
    const py::gil_scoped_acquire gil;
    adapter_.attr("set_parameters")(Doubles(std::ssize(parameters), parameters.data()));
  }

  Matrix sample(std::size_t count, std::uint64_t seed) const override {
    const py::gil_scoped_acquire gil;
    return copy(adapter_.attr("sample")(count, seed), "the distribution's sample");
  }

  Matrix score(MatrixView points) const override {
    const py::gil_scoped_acquire gil;
    return copy(adapter_.attr("score")(Doubles({points.rows, points.columns}, points.data)),
                "the distribution's score");
  }

 private:
  static Matrix copy(const Doubles& array, const char* name) {
    const MatrixView view = view_of(array, name);
    Matrix matrix;
    matrix.rows = view.rows;
    matrix.columns = view.columns;
    matrix.data.assign(view.data, view.data + array.size());
    return matrix;
  }

  py::object adapter_;
};

}  // namespace

std::unique_ptr<Distribution> to_distribution(const py::object& object) {
  return object.is_none() ? nullptr : std::make_unique<PythonDistribution>(object);
}

py::object from_distribution(std::unique_ptr<Distribution> distribution) {
  if (!distribution) return py::none();
  return static_cast<PythonDistribution&>(*distribution).adapter().attr("wrapped");
}

}  // namespace natevo::python
