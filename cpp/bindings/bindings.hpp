#pragma once

#include <memory>

#include "arrays.hpp"

namespace natevo::python {

void bind_kernels(py::module_& module);
void bind_evaluations(py::module_& module);
void bind_optimizer(py::module_& module);
void bind_native(py::module_& module);
void bind_minimizer(py::module_& module);

/// Options from the dict of clean values that natevo._arguments makes.
Options to_options(const py::dict& given);

/// From the tuple that natevo._known makes.
Known to_known(const py::tuple& given, bool several);
py::object point_array(Dtype dtype, std::span<const double> x);

/// Holds what a Start refers to: an array, a list of typed variables, or a distribution.
class StartHolder {
 public:
  explicit StartHolder(const py::object& x0);
  Start start() const;

 private:
  std::optional<Doubles> point_;
  std::vector<Variable> variables_;
  std::unique_ptr<Distribution> distribution_;
};

/// Wraps a natevo._distribution.Adapter; null for None.
std::unique_ptr<Distribution> to_distribution(const py::object& object);
py::object from_distribution(std::unique_ptr<Distribution> distribution);

/// What a natevo._evaluation.Note says. It refers to the note.
Circumstances to_circumstances(py::handle note);

/// The fields of a natevo.Result, in their order. Names would double the cost of a callback.
py::tuple result_fields(const Optimizer& optimizer);
/// Those of a natevo.Front, by name.
py::dict front_fields(const Optimizer& optimizer);
py::object mean_array(const Optimizer& optimizer);

}  // namespace natevo::python
