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

py::tuple result_fields(const Optimizer& optimizer) {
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
  const py::tuple columns = py::make_tuple(
      copy_of(history.generation, rows), copy_of(history.evaluations, rows),
      copy_of(history.best, rows), copy_of(history.median, rows), copy_of(history.step_size, rows),
      copy_of(history.mean.data, rows, history.mean.columns));
  return py::make_tuple(x, summary.fun, summary.fun_error, residuals, errors, covariance,
                        summary.violation, summary.nfev, summary.nit, summary.failed_evals,
                        summary.restarts, summary.success, to_string(summary.status),
                        summary.message, summary.seed, summary.method, mean_array(optimizer),
                        from_distribution(optimizer.distribution()), columns,
                        optimizer.evaluations());
}

py::dict front_fields(const Optimizer& optimizer) {
  using namespace py::literals;
  Front front = optimizer.front();
  const Summary& summary = front.summary;
  return py::dict("points"_a = to_array(std::move(front.x)),
                  "fun"_a = to_array(std::move(front.fun)), "nfev"_a = summary.nfev,
                  "failed_evals"_a = summary.failed_evals, "success"_a = summary.success,
                  "status"_a = to_string(summary.status), "message"_a = summary.message,
                  "seed"_a = summary.seed, "evaluations"_a = front.evaluations);
}

}  // namespace natevo::python
