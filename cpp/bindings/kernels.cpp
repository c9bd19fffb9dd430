#include "bindings.hpp"

namespace natevo::python {
namespace {

/// Runs `compute` without the GIL if `work`, in multiplications, is large; then makes an array.
template <class Compute>
py::array computed(double work, const Compute& compute) {
  auto result = [&] {
    const ReleaseIfLong release(work > 1e6);
    return compute();
  }();
  return to_array(std::move(result));
}

double gram_work(MatrixView rows) {
  return static_cast<double>(rows.rows * rows.columns) * static_cast<double>(rows.columns);
}

void bind_gaussian(py::module_& module) {
  // Each call works on a copy, since another thread may set the parameters once the GIL is gone.
  py::class_<Gaussian>(module, "Gaussian")
      .def(py::init([](const Doubles& mean, const Doubles& cov) {
        return Gaussian(span_of(mean), view_of(cov, "cov"));
      }))
      .def("parameters", [](const Gaussian& self) { return to_array(self.parameters()); })
      .def("set_parameters",
           [](Gaussian& self, const Doubles& parameters) {
             self.set_parameters(span_of(parameters));
           })
      .def("mean", [](const Gaussian& self) { return to_array(self.mean()); })
      .def("cov", [](const Gaussian& self) { return to_array(self.covariance()); })
      .def("sample",
           [](const Gaussian& self, std::size_t count, std::uint64_t seed) {
             return computed(gram_work({nullptr, count, self.mean().size()}),
                             [=] { return self.sample(count, seed); });
           })
      .def("score",
           [](const Gaussian& shared, const Doubles& array) {
             const Gaussian self = shared;  // NOLINT(performance-unnecessary-copy-initialization)
             const MatrixView points = view_of(array, "points");
             const std::size_t columns = self.mean().size() * (self.mean().size() + 3) / 2;
             check_population_size(points.rows, columns, sizeof(double));
             // NumPy's memory comes uninitialised and in huge pages, which saves most of the time.
             py::object scores = empty_array<double>(points.rows, columns);
             const std::span<double> out = contents<double>(scores, points.rows * columns);
             const ReleaseIfLong release(out.size() > 100'000);
             self.score(points, out);
             return scores;
           })
      .def("log_pdf", [](const Gaussian& self, const Doubles& array) {
        const MatrixView points = view_of(array, "points");
        return computed(gram_work(points), [=] { return self.log_pdf(points); });
      });
}

}  // namespace

void bind_kernels(py::module_& module) {
  bind_gaussian(module);
  module.def("standard_normal", [](std::size_t rows, std::size_t columns, std::uint64_t seed,
                                   std::uint64_t generation, std::uint64_t channel,
                                   std::size_t first_row, bool single) {
    return with_scalar(single ? Dtype::float32 : Dtype::float64, [&]<class Scalar>(Scalar) {
      check_population_size(rows, columns, sizeof(Scalar));
      py::object array = empty_array<Scalar>(rows, columns);
      const std::span<Scalar> out = contents<Scalar>(array, rows * columns);
      const ReleaseIfLong release(out.size() > 50'000);
      standard_normal({seed, generation, channel}, columns, out, first_row);
      return array;
    });
  });
  module.def("search_gradient", [](const Doubles& array, const Doubles& fitness) {
    const MatrixView scores = view_of(array, "scores");
    return computed(8 * static_cast<double>(array.size()),
                    [&] { return search_gradient(scores, span_of(fitness)); });
  });
  module.def("fisher_matrix", [](const Doubles& array) {
    const MatrixView scores = view_of(array, "scores");
    return computed(gram_work(scores), [&] { return fisher_matrix(scores); });
  });
  module.def("natural_gradient", [](const Doubles& array, const Doubles& fitness, double damping) {
    const MatrixView scores = view_of(array, "scores");
    return computed(gram_work(scores),
                    [&] { return natural_gradient(scores, span_of(fitness), damping); });
  });
}

}  // namespace natevo::python
