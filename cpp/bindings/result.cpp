#include "bindings.hpp"

namespace natevo::python {

using namespace py::literals;

py::object mean_array(const Optimizer& optimizer) {
  return with_scalar(optimizer.dtype(), [&]<class Scalar>(Scalar) {
    py::object mean = empty_array<Scalar>(optimizer.dimension());
    optimizer.mean(contents<Scalar>(mean, optimizer.dimension()));
    return mean;
  });
}

py::dict result_fields(const Optimizer& optimizer) {
  const py::object x = with_scalar(optimizer.dtype(), [&]<class Scalar>(Scalar) -> py::object {
    py::object best = empty_array<Scalar>(optimizer.dimension());
    return optimizer.best(contents<Scalar>(best, optimizer.dimension())) ? best : py::none();
  });
  const Summary summary = optimizer.summary();
  History history = optimizer.history();
  return py::dict(
      "x"_a = x, "fun"_a = summary.fun, "fun_error"_a = summary.fun_error,
      "violation"_a = summary.violation, "nfev"_a = summary.nfev, "nit"_a = summary.nit,
      "failed_evals"_a = summary.failed_evals, "restarts"_a = summary.restarts,
      "success"_a = summary.success, "status"_a = to_string(summary.status),
      "message"_a = summary.message, "seed"_a = summary.seed, "method"_a = summary.method,
      "mean"_a = mean_array(optimizer),
      "distribution"_a = from_distribution(optimizer.distribution()),
      "history"_a = py::make_tuple(
          to_array(std::move(history.generation)), to_array(std::move(history.evaluations)),
          to_array(std::move(history.best)), to_array(std::move(history.median)),
          to_array(std::move(history.step_size)), to_array(std::move(history.mean))));
}

}  // namespace natevo::python
