#include <pybind11/stl.h>

#include <algorithm>
#include <bit>

#include "shared_optimizer.hpp"

namespace natevo::python {
namespace {

/// Stands for a trial's point, so that the trial of another optimiser cannot pass for it.
std::uint64_t mark_of(const Trial& trial) {
  std::uint64_t mark = 0;
  for (const double entry : trial.x)
    mark = std::rotl(mark ^ std::bit_cast<std::uint64_t>(entry), 29) * 0x9E3779B97F4A7C15U;
  return mark;
}

void check_mark(const Optimizer& optimizer, std::int64_t id, py::handle mark) {
  if (mark.is_none() || mark.cast<std::uint64_t>() == mark_of(optimizer.trial(id))) return;
  throw py::value_error(py::str("trial {} has another point than this optimiser's: it comes from "
                                "another optimiser, or was suggested after the save that this one "
                                "was loaded from. Give its point and outcome to add")
                            .format(id));
}

py::tuple fields_of(const Optimizer& optimizer, const Trial& trial) {
  return py::make_tuple(trial.id, point_array(optimizer.dtype(), trial.x), trial.seed,
                        mark_of(trial));
}

py::tuple suggest(SharedOptimizer& self) {
  return self.use([](Optimizer& optimizer) {
    const Trial trial = [&] {
      const ReleaseIfLong release(has_long_generations(optimizer));
      return optimizer.suggest();
    }();
    return fields_of(optimizer, trial);
  });
}

void observe(SharedOptimizer& self, std::int64_t id, py::handle mark, py::handle value,
             const std::optional<Doubles>& x, const std::optional<Doubles>& constraints) {
  const Outcome outcome = read_outcome(value, self.has_front());
  Details rest;
  if (x) rest.x = span_of(*x);
  if (constraints) rest.constraints = span_of(*constraints);
  self.use([&](Optimizer& optimizer) {
    check_mark(optimizer, id, mark);
    const ReleaseIfLong release(has_long_generations(optimizer));
    optimizer.observe(id, outcome, rest);
  });
}

}  // namespace

py::object point_array(Dtype dtype, std::span<const double> x) {
  return with_scalar(dtype, [&]<class Scalar>(Scalar) {
    py::object array = empty_array<Scalar>(x.size());
    std::ranges::transform(x, contents<Scalar>(array, x.size()).begin(),
                           [](double entry) { return static_cast<Scalar>(entry); });
    return array;
  });
}

Known to_known(const py::tuple& given, bool several) {
  const auto matrix = [](py::handle array, const char* name) {
    const auto numbers = array.cast<Doubles>();
    const MatrixView view = view_of(numbers, name);
    Matrix copy(view.rows, view.columns);
    std::ranges::copy(span_of(numbers), copy.data.begin());
    return copy;
  };
  Known known{.points = matrix(given[0], "X"), .constraints = matrix(given[2], "constraints")};
  Values values;
  values.read(given[1], known.points.rows, "the array of outcomes", several);
  values.use([&](auto each) {
    for (const auto& value : each) known.outcomes.push_back(Outcome{value});
  });
  return known;
}

void bind_trials(py::class_<SharedOptimizer>& type) {
  type.def("_suggest", suggest)
      .def("_observe", observe)
      .def("_cancel",
           [](SharedOptimizer& self, std::int64_t id, py::handle mark) {
             self.use([&](Optimizer& optimizer) {
               check_mark(optimizer, id, mark);
               optimizer.cancel(id);
             });
           })
      .def("_point",
           [](SharedOptimizer& self, std::int64_t id) {
             return self.use(
                 [&](const Optimizer& o) { return point_array(o.dtype(), o.trial(id).x); });
           })
      .def("_pending",
           [](SharedOptimizer& self) {
             return self.use([](const Optimizer& optimizer) {
               py::list trials;
               for (const Trial& trial : optimizer.pending())
                 trials.append(fields_of(optimizer, trial));
               return trials;
             });
           })
      .def("_holds",
           [](SharedOptimizer& self, const Doubles& points) {
             return self.use([&](const Optimizer& optimizer) {
               const MatrixView rows = view_of(points, "X");
               std::vector<bool> flags(rows.rows);
               for (std::size_t i = 0; i < rows.rows; ++i) flags[i] = optimizer.holds(rows[i]);
               return flags;
             });
           })
      .def("_add", [](SharedOptimizer& self, const py::tuple& given) {
        const Known known = to_known(given, self.has_front());
        self.use([&](Optimizer& optimizer) { optimizer.add(known); });
      });
}

}  // namespace natevo::python
