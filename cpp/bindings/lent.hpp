// The batches and queues that a run lends to Python.
#pragma once

#include "bindings.hpp"

namespace natevo::python {

/// A Batch with what it takes to make arrays of its points.
struct ArrayBatch {
  Batch& batch;
  const Optimizer& optimizer;
  /// The thread that saves the checkpoint may then need the GIL while the batch waits for it.
  bool calls_python;

  template <class Scalar>
  void fill(std::size_t first, std::span<Scalar> out) const {
    const ReleaseIfLong release(calls_python || has_long_generations(optimizer));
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
              const std::optional<Doubles>& constraints, const py::list& notes) const {
    Values given;
    given.read(values, count, "the objective's result", optimizer.has_front());
    const MatrixView rows =
        constraints ? view_of(*constraints, "constraints") : MatrixView{nullptr, count, 0};
    if (rows.rows != count)
      throw py::value_error("the constraint values must have one row for each point");
    // One note can stand for all rows.
    const Circumstances shared = notes.empty() ? Circumstances() : to_circumstances(notes[0]);
    bool in_time = true;
    given.use([&](auto each) {
      for (std::size_t i = 0; i < count; ++i)
        in_time = report_row(first + i, each[i], rows[i],
                             notes.size() > 1 ? to_circumstances(notes[i]) : shared);
    });
    return in_time;
  }

  /// Passes on the pending exception, with the point at which it was raised.
  [[noreturn]] void blame(std::size_t row) const {
    const py::error_already_set error;
    error.value().attr("__dict__")["failed_point"] = points(row, 1)[py::int_(0)];
    throw error;  // NOLINT(cert-err09-cpp, cert-err61-cpp, misc-throw-by-value-catch-by-reference)
  }

  template <class Value>
  bool report_row(std::size_t row, const Value& value, std::span<const double> constraints = {},
                  const Circumstances& circumstances = {}) const {
    const ReleaseIfLong release(calls_python);
    return batch.report(row, value, constraints, circumstances);
  }
};

/// The same for a Queue.
struct ArrayQueue {
  Queue& queue;
  const Optimizer& optimizer;
  bool calls_python;

  template <class Action>
  auto use(const Action& action) const {
    const ReleaseIfLong release(calls_python || has_long_generations(optimizer));
    return action(queue);
  }

  py::object take() const {
    const std::optional<Trial> trial = use([](Queue& from) { return from.take(); });
    if (!trial) return py::none();
    return py::module_::import("natevo._trial")
        .attr("Trial")(trial->id, point_array(optimizer.dtype(), trial->x), trial->seed);
  }

  void report(std::int64_t id, py::handle value, const std::optional<Doubles>& constraints,
              const Circumstances& circumstances) const {
    const Outcome outcome = read_outcome(value, optimizer.has_front());
    const auto row = constraints ? span_of(*constraints) : std::span<const double>();
    use([&](Queue& to) { to.report(id, outcome, row, circumstances); });
  }
};

/// Python's hold on a batch or a queue, which a traceback can keep for longer than that lives.
template <class Work>
struct Lent {
  const Work* work;

  const Work* operator->() const {
    if (work == nullptr) throw py::value_error("the batch is over");
    return work;
  }

  static void call(py::handle function, const Work& work) {
    const py::object lent = py::cast(Lent{&work});
    const std::unique_ptr<Lent, void (*)(Lent*)> take_back(
        lent.cast<Lent*>(), [](Lent* hold) { hold->work = nullptr; });
    function(lent);
  }
};

using LentBatch = Lent<ArrayBatch>;
using LentQueue = Lent<ArrayQueue>;

void bind_lent(py::module_& module);

}  // namespace natevo::python
