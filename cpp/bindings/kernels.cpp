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

/// Anything but an int that is in range goes through natevo._convert.
std::uint64_t read_count(const char* name, py::handle value) {
  int overflow = 0;
  const std::int64_t count =
      PyLong_CheckExact(value.ptr()) ? PyLong_AsLongLongAndOverflow(value.ptr(), &overflow) : -1;
  if (count >= 0) return count;
  return py::module_::import("natevo._convert").attr("whole")(name, value, 0).cast<std::uint64_t>();
}

py::object normal_array(const py::tuple& shape, std::uint64_t seed, py::handle generation,
                        py::handle channel, py::handle first_row, bool single) {
  const bool flat = shape.size() == 1;
  const std::size_t rows = read_count("shape", shape[0]);
  const std::size_t columns = flat ? 1 : read_count("shape", shape[1]);
  const Stream stream{seed, read_count("generation", generation), read_count("channel", channel)};
  const std::size_t first = read_count("first_row", first_row);
  return with_scalar(single ? Dtype::float32 : Dtype::float64, [&]<class Scalar>(Scalar) {
    check_population_size(rows, columns, sizeof(Scalar));
    py::object array = flat ? empty_array<Scalar>(rows) : empty_array<Scalar>(rows, columns);
    const std::span<Scalar> out = contents<Scalar>(array, rows * columns);
    const ReleaseIfLong release(out.size() > 50'000);
    standard_normal(stream, columns, out, first);
    return array;
  });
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
  module.def("standard_normal", normal_array);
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
