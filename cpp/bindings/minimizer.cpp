#include <pybind11/stl.h>

#include <chrono>
#include <thread>

#include "bindings.hpp"
#include "lent.hpp"
#include "native.hpp"

namespace natevo::python {
namespace {

void check_signals() {
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

void warn(const std::string& warning) {
  const py::gil_scoped_acquire gil;
  if (PyErr_WarnFormat(PyExc_RuntimeWarning, 2, "%s", warning.c_str()) != 0)
    throw py::error_already_set();
}

Minimizer::Hook to_hook(const py::object& callback) {
  if (callback.is_none()) return {};
  return [&callback] {
    const py::gil_scoped_acquire gil;
    return callback().cast<bool>();
  };
}

/// Now and then between evaluations, looks for Ctrl-C and shows the progress.
class Pulse {
 public:
  explicit Pulse(py::handle show) : show_(show) {}

  void operator()() {
    // Python handles signals on one thread only.
    if (--countdown_ > 0 || std::this_thread::get_id() != caller_) return;
    const Clock::time_point now = Clock::now();
    // Reading the clock takes as long as a cheap objective does.
    countdown_ = now - last_look_ < std::chrono::microseconds(20) ? 16 : 1;
    last_look_ = now;
    if (now < next_beat_) return;
    next_beat_ = now + std::chrono::milliseconds(50);
    const py::gil_scoped_acquire gil;
    check_signals();
    if (!show_.is_none()) show_();
  }

 private:
  using Clock = std::chrono::steady_clock;

  py::handle show_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::int64_t countdown_ = 0;
  Clock::time_point last_look_, next_beat_;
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
    if (!value) work.blame(row);
    const bool in_time =
        PyFloat_Check(value.ptr())
            ? work.report_row(row, PyFloat_AS_DOUBLE(value.ptr()))
            : work.report_row(row, read_outcome(value, work.optimizer.has_front()));
    if (!in_time) return;
  }
}

/// Runs the loop, with the GIL held only while `evaluate` runs if the generations are long.
template <class Evaluate>
void run_with_python(Minimizer& self, const py::object& callback, const py::object& show,
                     std::optional<int> workers, const Evaluate& evaluate) {
  self.observe(show.is_none() ? std::function<void()>() : Pulse(show));
  const Minimizer::Hook hook = to_hook(callback);
  const bool calls_python = self.optimizer().distribution() != nullptr;
  const ReleaseIfLong release(calls_python || has_long_generations(self.optimizer()));
  self.run_batches(
      [&](Batch& batch) {
        const py::gil_scoped_acquire gil;
        // A built-in function as the objective would never look for Ctrl-C.
        check_signals();
        evaluate(ArrayBatch{batch, self.optimizer(), calls_python});
      },
      hook, workers);
}

void run_function(Minimizer& self, const py::object& function, const py::tuple& args,
                  const py::object& callback, const py::object& show) {
  std::vector<PyObject*> arguments{nullptr};
  for (const py::handle argument : args) arguments.push_back(argument.ptr());
  with_scalar(self.optimizer().dtype(), [&]<class Scalar>(Scalar) {
    std::vector<Scalar> rows;
    run_with_python(self, callback, show, 1,
                    [&](const ArrayBatch& work) { call_each(work, function, arguments, rows); });
  });
}

void run_batches(Minimizer& self, const py::object& evaluate, const py::object& callback,
                 const py::object& show, std::optional<int> workers) {
  run_with_python(self, callback, show, workers,
                  [&](const ArrayBatch& work) { LentBatch::call(evaluate, work); });
}

void run_trials(Minimizer& self, const py::object& dispatch, const py::object& callback,
                const py::object& show, int workers) {
  self.observe(Pulse(show));
  const Minimizer::Hook hook = to_hook(callback);
  const bool calls_python = self.optimizer().distribution() != nullptr;
  const py::gil_scoped_release release;
  self.run_trials(
      [&](Queue& queue) {
        const py::gil_scoped_acquire gil;
        LentQueue::call(dispatch, {queue, self.optimizer(), calls_python});
      },
      hook, workers);
}

void run_native(Minimizer& self, const NativeObjective& objective, const py::object& callback,
                const py::object& show) {
  const Minimizer::Hook hook = to_hook(callback);
  self.observe(Pulse(show));
  const py::gil_scoped_release release;
  if (objective.gives_residuals()) {
    self.run(Simulation([&](std::span<const double> x) { return objective.residuals(x); }), hook);
  } else {
    self.run(Objective([&](std::span<const double> x) { return objective.value(x); }), hook);
  }
}

}  // namespace

void bind_minimizer(py::module_& module) {
  bind_lent(module);
  py::class_<Minimizer>(module, "Minimizer")
      .def(py::init([](const py::object& x0, const py::dict& options) {
        auto minimizer = std::make_unique<Minimizer>(StartHolder(x0).start(), to_options(options));
        minimizer->on_warning(warn);
        return minimizer;
      }))
      .def("run_function", run_function)
      .def("run_native", run_native)
      .def("run_batches", run_batches)
      .def("run_trials", run_trials)
      .def("result", [](const Minimizer& self) { return result_fields(self.optimizer()); })
      .def("front", [](const Minimizer& self) { return front_fields(self.optimizer()); })
      .def("seconds_left", &Minimizer::seconds_left)
      .def("progress", [](const Minimizer& self) {
        const Summary summary = self.optimizer().summary();
        return py::make_tuple(summary.nfev, summary.fun, summary.violation, summary.failed_evals);
      });
}

}  // namespace natevo::python
