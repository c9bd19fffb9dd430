// Python's configuration as C++ values. natevo._arguments has already put it in a clean form.
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <algorithm>

#include "bindings.hpp"

namespace natevo::python {
namespace {

/// Reads each setting from the attribute of the same name.
struct SettingReader {
  py::handle settings;

  template <class Field>
  void operator()(const char* name, Field& field, Sign /*sign*/ = Sign::positive) const {
    const py::object value = settings.attr(name);
    if constexpr (std::is_enum_v<Field>) {
      const auto names = names_of(field);
      const auto found = std::ranges::find(names, value.cast<std::string>());
      if (found == names.end()) {
        throw py::value_error(
            py::str("{} is {!r}, but it must be one of {}").format(name, value, names));
      }
      field = static_cast<Field>(found - names.begin());
    } else {
      field = value.cast<Field>();
    }
  }
};

Method to_method(py::handle given) {
  if (py::isinstance<py::str>(given)) return std::string_view(given.cast<std::string>());
  Method method(given.attr("name").cast<std::string>());
  std::visit([&](auto& settings) { settings.fields(SettingReader{given}); }, method.settings);
  return method;
}

/// Anything with `low` and `high`, from an array with two columns.
template <class Interval>
std::vector<Interval> to_intervals(const Doubles& array) {
  std::vector<Interval> intervals(array.size() / 2);
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    intervals[i].low = array.data()[2 * i];
    intervals[i].high = array.data()[2 * i + 1];
  }
  return intervals;
}

template <class Scale>
Scale to_scale(const py::tuple& fields) {
  using Number = decltype(Scale::low);
  return {fields[2].cast<Number>(), fields[3].cast<Number>(), fields[4].cast<bool>(),
          fields[5].cast<std::optional<Number>>()};
}

/// From (name, "real" or "integer", low, high, log, start) or (name, "choice", labels, start).
Variable to_variable(const py::tuple& fields) {
  auto name = fields[0].cast<std::string>();
  const auto kind = fields[1].cast<std::string>();
  if (kind == "real") return {std::move(name), to_scale<Real>(fields)};
  if (kind == "integer") return {std::move(name), to_scale<Integer>(fields)};
  return {std::move(name), Choice{fields[2].cast<std::vector<std::string>>(),
                                  fields[3].cast<std::optional<std::int64_t>>()}};
}

}  // namespace

Options to_options(const py::dict& given) {
  Options options;
  const auto read = [&]<class Field>(const char* name, Field& field) {
    if (given.contains(name)) field = given[name].cast<Field>();
  };
  options.method = to_method(given["method"]);
  if (given.contains("sigma0")) {
    const auto sigma0 = given["sigma0"].cast<Doubles>();
    options.sigma0.values.assign(sigma0.data(), sigma0.data() + sigma0.size());
  }
  if (given.contains("bounds"))
    options.bounds = to_intervals<Range>(given["bounds"].cast<Doubles>());
  if (given.contains("constraints"))
    options.constraints = to_intervals<Constraint>(given["constraints"].cast<Doubles>());
  if (given.contains("coefficients")) {
    // A row for each: the constraint, the variable and the coefficient.
    const auto table = given["coefficients"].cast<Doubles>();
    const MatrixView terms = view_of(table, "coefficients");
    for (std::size_t i = 0; i < terms.rows; ++i) {
      options.constraints.at(static_cast<std::size_t>(terms[i][0]))
          .coefficients.push_back({static_cast<std::size_t>(terms[i][1]), terms[i][2]});
    }
  }
  read("objectives", options.objectives);
  read("maximize_each", options.maximize_each);
  if (given.contains("known")) options.known = to_known(given["known"], options.objectives != 1);
  if (given.contains("float32")) options.dtype = Dtype::float32;
  read("constraint_tolerance", options.constraint_tolerance);
  read("maximize", options.maximize);
  read("noisy", options.noisy);
  read("pass_seed", options.pass_seed);
  read("max_evals", options.max_evals);
  read("max_time", options.max_time);
  read("target", options.target);
  read("tol", options.tol);
  read("restarts", options.restarts);
  read("popsize", options.popsize);
  read("seed", options.seed);
  read("threads", options.threads);
  read("workers", options.workers);
  read("asynchronous", options.asynchronous);
  read("checkpoint", options.checkpoint);
  read("checkpoint_interval", options.checkpoint_interval);
  read("keep_evaluations", options.keep_evaluations);
  read("verify", options.verify);
  return options;
}

StartHolder::StartHolder(const py::object& x0) {
  if (py::isinstance<py::array>(x0)) {
    point_.emplace(x0);
  } else if (py::isinstance<py::list>(x0)) {
    for (const py::handle fields : x0) variables_.push_back(to_variable(fields.cast<py::tuple>()));
  } else {
    distribution_ = to_distribution(x0);
  }
}

Start StartHolder::start() const {
  if (point_) return span_of(*point_);
  return distribution_ ? Start(*distribution_) : Start(variables_);
}

}  // namespace natevo::python
