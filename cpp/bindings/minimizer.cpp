#include <pybind11/stl.h>

#include <chrono>

#include "bindings.hpp"

namespace natevo::python {
namespace {

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

Minimizer::Hook to_hook(const py::object& callback) {
  if (callback.is_none()) return {};
  return [&callback] {
    const py::gil_scoped_acquire gil;
    return callback().cast<bool>();
  };
}

/// A Batch with what it takes to make arrays of its points.
struct ArrayBatch {
  Batch& batch;
  const Optimizer& optimizer;

  template <class Scalar>
  void fill(std::size_t first, std::span<Scalar> out) const {
    const ReleaseIfLong release(has_long_generations(optimizer));
    batch.points(first, out);
  }

  py::object points(std::size_t first, std::size_t count) const {
    return with_scalar(optimizer.dtype(), [&]<class Scalar>(Scalar) {
      py::object array = empty_array<Scalar>(count, optimizer.dimension());
      fill(first, contents<Scalar>(array, count * optimizer.dimension()));
      return array;
    });
  }

  bool report(std::size_t first, std::size_t count, py::handle values,
              const std::optional<Doubles>& constraints) const {
    std::vector<double> numbers;
    read_numbers(values, count, "the objective's result", numbers);
    const MatrixView rows =
        constraints ? view_of(*constraints, "constraints") : MatrixView{nullptr, count, 0};
    if (rows.rows != count)
      throw py::value_error("the constraint values must have one row for each point");
    bool in_time = true;
    for (std::size_t i = 0; i < count; ++i) in_time = batch.report(first + i, numbers[i], rows[i]);
    return in_time;
  }
};

/// Calls a Python function on each point. Every call gets an array of its own to keep or change.
template <class Scalar>
void call_each(const ArrayBatch& work, py::handle function, std::vector<PyObject*>& arguments,
               std::vector<Scalar>& rows) {
  const std::size_t d = work.optimizer.dimension();
  // A few small rows are made at once and copied; long ones are made in place, one at a time.
  const std::size_t count = d < 512 ? std::min<std::size_t>(work.batch.size(), 64) : 0;
  for (std::size_t row = 0; row < work.batch.size(); ++row) {
    const py::object x = empty_array<Scalar>(d);
    if (count == 0) {
      work.fill(row, contents<Scalar>(x, d));
    } else {
      if (row % count == 0) {
        rows.resize(std::min(count, work.batch.size() - row) * d);
        work.fill(row, std::span(rows));
      }
      std::copy_n(&rows[row % count * d], d, contents<Scalar>(x, d).begin());
    }
    arguments[0] = x.ptr();
    const auto value = py::reinterpret_steal<py::object>(
        PyObject_Vectorcall(function.ptr(), arguments.data(), arguments.size(), nullptr));
    if (!value) throw py::error_already_set();
    if (!work.batch.report(row, read_number(value))) return;
  }
}

/// Runs the loop, with the GIL held only while `evaluate` runs if the generations are long.
template <class Evaluate>
void run_with_python(Minimizer& self, const py::object& callback, const Evaluate& evaluate) {
  const Minimizer::Hook hook = to_hook(callback);
  const ReleaseIfLong release(has_long_generations(self.optimizer()));
  self.run_batches(
      [&](Batch& batch) {
        const py::gil_scoped_acquire gil;
        // A built-in function as the objective would never look for Ctrl-C.
        check_signals();
        evaluate(ArrayBatch{batch, self.optimizer()});
      },
      hook);
}

void run_function(Minimizer& self, const py::object& function, const py::tuple& args,
                  const py::object& callback) {
  std::vector<PyObject*> arguments{nullptr};
  for (const py::handle argument : args) arguments.push_back(argument.ptr());
  with_scalar(self.optimizer().dtype(), [&]<class Scalar>(Scalar) {
    std::vector<Scalar> rows;
    run_with_python(self, callback,
                    [&](const ArrayBatch& work) { call_each(work, function, arguments, rows); });
  });
}

/// `address` is that of a double f(int n, double* x, void* data).
void run_native(Minimizer& self, std::uintptr_t address, std::uintptr_t data,
                const py::object& callback) {
  using Clock = std::chrono::steady_clock;
  // NOLINTBEGIN(performance-no-int-to-ptr)
  auto* const function = reinterpret_cast<double (*)(int, const double*, void*)>(address);
  void* const user_data = reinterpret_cast<void*>(data);
  // NOLINTEND(performance-no-int-to-ptr)
  const Minimizer::Hook hook = to_hook(callback);
  Clock::time_point next_look = Clock::now();
  const py::gil_scoped_release release;
  self.run(
      [&](std::span<const double> x) {
        return function(static_cast<int>(x.size()), x.data(), user_data);
      },
      [&] {
        if (Clock::now() >= next_look) {
          const py::gil_scoped_acquire gil;
          check_signals();
          next_look = Clock::now() + std::chrono::milliseconds(20);
        }
        return hook && hook();
      });
}

}  // namespace

void bind_minimizer(py::module_& module) {
  py::class_<ArrayBatch>(module, "Batch")
      .def_property_readonly("size", [](const ArrayBatch& self) { return self.batch.size(); })
      .def_property_readonly("chunk_size",
                             [](const ArrayBatch& self) { return self.batch.chunk_size(); })
      .def_property_readonly("generation_row",
                             [](const ArrayBatch& self) { return self.batch.generation_row(); })
      .def("points", &ArrayBatch::points)
      .def("report", &ArrayBatch::report)
      .def("state", [](const ArrayBatch& self) { return py::bytes(self.optimizer.serialize()); });

  py::class_<Minimizer>(module, "Minimizer")
      .def(py::init([](const py::object& x0, const py::dict& options) {
        return std::make_unique<Minimizer>(StartHolder(x0).start(), to_options(options));
      }))
      .def("run_function", run_function)
      .def("run_native", run_native)
      .def("run_batches",
           [](Minimizer& self, const py::object& evaluate, const py::object& callback) {
             run_with_python(self, callback, [&](ArrayBatch work) { evaluate(work); });
           })
      .def("result", [](const Minimizer& self) { return result_fields(self.optimizer()); })
      .def("progress", [](const Minimizer& self) {
        const Summary summary = self.optimizer().summary();
        return py::make_tuple(summary.nfev, summary.fun);
      });
}

}  // namespace natevo::python
