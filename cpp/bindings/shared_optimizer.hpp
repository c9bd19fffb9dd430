#pragma once

#include <algorithm>
#include <mutex>
#include <thread>
#include <utility>

#include "bindings.hpp"

namespace natevo::python {

/// Which threads hold the points of a generation that is over. One thread may ask and another tell,
/// but of several that each ask and then tell, only the first has the right values.
class Askers {
 public:
  void note_ask() {
    std::erase(overtaken_, std::this_thread::get_id());
    if (!has_this_thread(current_)) current_.push_back(std::this_thread::get_id());
  }

  void check_tell() const {
    if (!has_this_thread(overtaken_)) return;
    throw std::logic_error(
        "tell got values for a generation that another thread has told since this thread asked "
        "for it. Ask again; to share the work, let one thread ask and tell");
  }

  void note_tell() {
    if (std::erase(current_, std::this_thread::get_id()) > 0)
      overtaken_.insert(overtaken_.end(), current_.begin(), current_.end());
    current_.clear();
  }

 private:
  using Threads = std::vector<std::thread::id>;

  static bool has_this_thread(const Threads& threads) {
    return std::ranges::find(threads, std::this_thread::get_id()) != threads.end();
  }

  Threads current_, overtaken_;
};

/// An optimiser that Python threads may share, though it gives up the GIL while it works.
class SharedOptimizer {
 public:
  explicit SharedOptimizer(Optimizer optimizer) : optimizer_(std::move(optimizer)) {}

  /// Calls action(optimizer) as its only user, with the GIL.
  template <class Action>
  auto use(const Action& action) {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
      const py::gil_scoped_release release;
      lock.lock();
    }
    return action(optimizer_);
  }

  py::object ask(std::size_t start, std::optional<std::size_t> stop, py::handle out) {
    return use([&](Optimizer& /*optimizer*/) {
      py::object points = rows(start, stop, out);
      askers_.note_ask();
      return points;
    });
  }

  /// The points that a tell from this thread is about, or None before an ask.
  py::object awaited() {
    return use([&](Optimizer& optimizer) {
      askers_.check_tell();
      return optimizer.asked() ? rows(0, {}, Py_None) : py::none();
    });
  }

  void tell(py::handle values, MatrixView constraints) {
    use([&](Optimizer& optimizer) {
      askers_.check_tell();
      values_.read(values, optimizer.popsize(), "values", optimizer.has_front());
      const ReleaseIfLong release(has_long_generations(optimizer));
      values_.use([&](auto rows) { optimizer.tell(rows, constraints); });
      askers_.note_tell();
    });
  }

  /// Neither typed variables nor constraints, so that ask and tell need nothing from Python.
  bool plain() const {
    return !decoded && optimizer_.variables().empty() && optimizer_.constraint_count() == 0;
  }
  bool has_front() const { return optimizer_.has_front(); }
  /// Python turns the rows into another form. Set before the optimiser is shared.
  bool decoded = false;

 private:
  py::object rows(std::size_t start, std::optional<std::size_t> stop, py::handle out) {
    const std::size_t count = stop.value_or(optimizer_.popsize()) - start;
    const std::size_t d = optimizer_.dimension();
    return with_scalar(optimizer_.dtype(), [&]<class Scalar>(Scalar) {
      if (out.is_none()) check_population_size(count, d, sizeof(Scalar));
      py::object points =
          out.is_none() ? pool_.take<Scalar>(count, d) : checked_out<Scalar>(out, count, d);
      const std::span<Scalar> numbers = contents<Scalar>(points, count * d);
      const ReleaseIfLong release(has_long_generations(optimizer_));
      optimizer_.ask(start, numbers);
      return points;
    });
  }

  template <class Scalar>
  static py::object checked_out(py::handle out, std::size_t rows, std::size_t d) {
    if (py::array_t<Scalar, py::array::c_style>::check_(out)) {
      auto array = py::reinterpret_borrow<py::array>(out);
      const bool aligned = reinterpret_cast<std::uintptr_t>(array.data()) % sizeof(Scalar) == 0;
      if (array.writeable() && aligned && array.ndim() == 2 &&
          std::cmp_equal(array.shape(0), rows) && std::cmp_equal(array.shape(1), d)) {
        return array;
      }
    }
    throw py::value_error(py::str("out has type {}, dtype {} and shape {}, but it must be a "
                                  "writable C-ordered {} array of shape {}")
                              .format(py::type::handle_of(out).attr("__name__"),
                                      py::getattr(out, "dtype", py::none()),
                                      py::getattr(out, "shape", py::none()),
                                      py::dtype::of<Scalar>(), py::make_tuple(rows, d)));
  }

  Optimizer optimizer_;
  std::recursive_mutex mutex_;
  Askers askers_;
  Values values_;
  ArrayPool pool_;
};

/// Adds the methods for single points.
void bind_trials(py::class_<SharedOptimizer>& type);

}  // namespace natevo::python
