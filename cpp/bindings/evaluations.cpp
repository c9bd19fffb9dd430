// The log, as read-only arrays on its own memory.
#include <algorithm>
#include <chrono>

#include "bindings.hpp"

namespace natevo::python {
namespace {

py::dict columns_of(const py::object& self) {
  using namespace py::literals;
  const auto& log = self.cast<const Evaluations&>();
  const auto view = [&]<class Scalar>(const Scalar* data, auto... width) {
    py::array_t<Scalar> array(std::vector<std::size_t>{log.size(), width...}, data, self);
    array.attr("setflags")(false);
    return array;
  };
  const auto table = [&](MatrixView rows) { return view(rows.data, rows.columns); };
  py::list shape;
  for (const std::size_t extent : log.residual_shape) shape.append(extent);
  return py::dict(
      "points"_a = table(log.x),
      "fun"_a =
          log.values.rows > 0 || log.values.columns > 0 ? table(log.values) : view(log.fun.data()),
      "violation"_a = view(log.violation.data()), "constraints"_a = table(log.constraints),
      "inequality_count"_a = log.inequality_count, "equality_count"_a = log.equality_count,
      "residuals"_a = table(log.residuals), "residual_shape"_a = shape,
      "feasible"_a = view(log.feasible.data()), "failed"_a = view(log.failed.data()),
      "number"_a = view(log.number.data()), "generation"_a = view(log.generation.data()),
      "seed"_a = view(log.seed.data()), "start"_a = view(log.start.data()),
      "end"_a = view(log.end.data()), "worker"_a = view(log.worker.data()),
      "missing"_a = log.missing, "residuals_dropped"_a = log.residuals_dropped,
      "failure_end"_a = view(log.failure_end.data()),
      "failure_text"_a = py::array_t<std::uint8_t>(
          static_cast<py::ssize_t>(log.failure_text.size()),
          reinterpret_cast<const std::uint8_t*>(log.failure_text.data()), self));
}

}  // namespace

Circumstances to_circumstances(py::handle note) {
  const auto fields = note.cast<py::tuple>();
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  return {.seconds = fields[0].cast<double>(),
          .ended_ago = std::max(now.count() - fields[1].cast<double>(), 0.0),
          .worker = fields[2].cast<std::int64_t>(),
          .failure = fields[3].cast<std::string_view>()};
}

void bind_evaluations(py::module_& module) {
  module.attr("default_log_bytes") = Evaluations::default_bytes;
  py::class_<Evaluations>(module, "Evaluations").def("columns", columns_of);
}

}  // namespace natevo::python
