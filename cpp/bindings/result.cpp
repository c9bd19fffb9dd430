#include "bindings.hpp"

namespace natevo::python {
namespace {

/// For short arrays, copying is cheaper than handing the memory over.
template <class Scalar, class... Extents>
py::object copy_of(const std::vector<Scalar>& numbers, Extents... extents) {
  py::object array = empty_array<Scalar>(extents...);
  std::ranges::copy(numbers, contents<Scalar>(array, numbers.size()).begin());
  return array;
}

}  // namespace

py::object mean_array(const Optimizer& optimizer) {
  return with_scalar(optimizer.dtype(), [&]<class Scalar>(Scalar) {
    py::object mean = empty_array<Scalar>(optimizer.dimension());
    optimizer.mean(contents<Scalar>(mean, optimizer.dimension()));
    return mean;
  });
}

py::dict result_fields(const Optimizer& optimizer) {
  using namespace py::literals;
  const py::object x = with_scalar(optimizer.dtype(), [&]<class Scalar>(Scalar) -> py::object {
    py::object best = empty_array<Scalar>(optimizer.dimension());
    return optimizer.best(contents<Scalar>(best, optimizer.dimension())) ? best : py::none();
  });
  std::vector<double> numbers = optimizer.residuals();
  const py::object residuals = numbers.empty()
                                   ? py::object(py::none())
                                   : to_array(std::move(numbers), optimizer.residual_shape());
  Result fit;
  fit.covariance = optimizer.covariance();
  const bool fitted = fit.covariance.rows > 0;
  const py::object errors = fitted ? to_array(fit.standard_errors()) : py::object(py::none());
  const py::object covariance =
      fitted ? to_array(std::move(fit.covariance)) : py::object(py::none());
  const Summary summary = optimizer.summary();
  const History history = optimizer.history();
  const std::size_t rows = history.mean.rows;
  const py::dict columns(
      "generation"_a = copy_of(history.generation, rows),
      "evaluations"_a = copy_of(history.evaluations, rows), "best"_a = copy_of(history.best, rows),
      "median"_a = copy_of(history.median, rows), "step_size"_a = copy_of(history.step_size, rows),
      "mean"_a = copy_of(history.mean.data, rows, history.mean.columns));
  return py::dict(
      "x"_a = x, "residuals"_a = residuals, "stderr"_a = errors, "covariance"_a = covariance,
      "fun"_a = summary.fun, "fun_error"_a = summary.fun_error, "violation"_a = summary.violation,
      "nfev"_a = summary.nfev, "nit"_a = summary.nit, "failed_evals"_a = summary.failed_evals,
      "restarts"_a = summary.restarts, "success"_a = summary.success,
      "status"_a = to_string(summary.status), "message"_a = summary.message,
      "seed"_a = summary.seed, "method"_a = summary.method, "mean"_a = mean_array(optimizer),
      "distribution"_a = from_distribution(optimizer.distribution()), "history"_a = columns,
      "evaluations"_a = optimizer.evaluations());
}

}  // namespace natevo::python
