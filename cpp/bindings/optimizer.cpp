#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "shared_optimizer.hpp"

namespace natevo::python {
namespace {

using namespace py::literals;

/// A method of the Python class that calls `action` with the optimiser.
template <class Action>
auto using_optimizer(Action action) {
  return [action](SharedOptimizer& self) { return self.use(action); };
}

/// Calls the method that natevo.Optimizer has for the general case.
PyObject* delegate(PyObject* self, const char* name, PyObject* const* arguments, Py_ssize_t count,
                   PyObject* keywords) {
  const auto method = py::reinterpret_steal<py::object>(PyObject_GetAttrString(self, name));
  return method ? PyObject_Vectorcall(method.ptr(), arguments, count, keywords) : nullptr;
}

/// Runs `body` on a plain optimiser. Returns nothing for any other.
template <class Body>
std::optional<PyObject*> if_plain(PyObject* self, const Body& body) {
  try {
    auto& shared = py::handle(self).cast<SharedOptimizer&>();
    if (!shared.plain()) return std::nullopt;
    return body(shared).release().ptr();
  } catch (...) {
    // pybind11 translates only the exceptions that leave its own functions.
    const py::cpp_function raise(
        [thrown = std::current_exception()] { std::rethrow_exception(thrown); });
    return PyObject_CallNoArgs(raise.ptr());
  }
}

// A small generation takes less time than two calls through pybind11's dispatcher, so the usual
// forms of ask and tell use CPython's own calling convention.

PyObject* quick_ask(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                    PyObject* keywords) {
  if (count == 0 && keywords == nullptr) {
    if (const auto done =
            if_plain(self, [](SharedOptimizer& shared) { return shared.ask(0, {}, Py_None); }))
      return *done;
  }
  return delegate(self, "_ask_any", arguments, count, keywords);
}

PyObject* quick_tell(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                     PyObject* keywords) {
  if (count == 1 && keywords == nullptr) {
    const auto tell = [&](SharedOptimizer& shared) {
      shared.tell(arguments[0], {});
      return py::none();
    };
    if (const auto done = if_plain(self, tell)) return *done;
  }
  return delegate(self, "_tell_any", arguments, count, keywords);
}

constexpr const char* ask_doc = R"(ask($self, start=None, stop=None, *, out=None)
--

The points of the current generation, as a new (popsize, d) array; a list of dicts for typed
variables. Until `tell`, the generation stays the same.

`start` and `stop` select rows, in any order and as often as needed, so that a large population
never has to exist whole. `out` is an array to fill and return in place of a new one.)";

constexpr const char* tell_doc = R"(tell($self, values, *, inequalities=None, equalities=None)
--

Takes one value for each row of the generation, and steps. NaN or +inf marks a failed evaluation.

If the optimiser was made with `inequalities=m` or `equalities=k`, pass their values too, with
shapes (popsize, m) and (popsize, k). A point is feasible where they are >= 0 and == 0.)";

template <auto function>
void add_quick_method(py::handle type, const char* name, const char* doc) {
  static PyMethodDef definition{
      name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
      METH_FASTCALL | METH_KEYWORDS, doc};
  type.attr(name) = py::reinterpret_steal<py::object>(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition));
}

py::list variable_names_and_labels(const Optimizer& optimizer) {
  py::list described;
  for (const Variable& variable : optimizer.variables()) {
    const auto* choice = std::get_if<Choice>(&variable.type);
    const py::object kind =
        choice != nullptr
            ? py::cast(choice->labels)
            : py::str(std::holds_alternative<Real>(variable.type) ? "real" : "integer");
    described.append(py::make_tuple(variable.name, kind));
  }
  return described;
}

std::vector<std::pair<double, double>> constraint_limits(const Optimizer& optimizer) {
  std::vector<std::pair<double, double>> limits;
  for (const Constraint& each : optimizer.constraints()) limits.emplace_back(each.low, each.high);
  return limits;
}

}  // namespace

void bind_optimizer(py::module_& module) {
  py::class_<SharedOptimizer> type(module, "Optimizer");
  type.def(py::init([](const py::object& x0, const py::dict& options) {
        return std::make_unique<SharedOptimizer>(
            Optimizer(StartHolder(x0).start(), to_options(options)));
      }))
      .def(py::init([](const py::bytes& state, const py::object& family) {
             return std::make_unique<SharedOptimizer>(
                 Optimizer::deserialize(state, to_distribution(family).get()));
           }),
           py::kw_only(), "state"_a, "family"_a)
      .def(py::init([](const std::filesystem::path& path, const py::object& family) {
             return std::make_unique<SharedOptimizer>(
                 Optimizer::load(path, to_distribution(family).get()));
           }),
           py::kw_only(), "path"_a, "family"_a)
      .def_readwrite("_decoded", &SharedOptimizer::decoded)
      .def("_ask", &SharedOptimizer::ask)
      .def("_tell",
           [](SharedOptimizer& self, py::handle values, const Doubles& constraints) {
             self.tell(values, view_of(constraints, "constraints"));
           })
      .def("_save",
           [](SharedOptimizer& self, const std::filesystem::path& path) {
             self.use([&](const Optimizer& optimizer) {
               const py::gil_scoped_release release;
               optimizer.save(path);
             });
           })
      .def("_serialize",
           using_optimizer([](const Optimizer& o) { return py::bytes(o.serialize()); }))
      .def("_result", using_optimizer(result_fields))
      .def("_front", using_optimizer(front_fields))
      .def_property_readonly("_has_front", &SharedOptimizer::has_front)
      .def("_mean", using_optimizer(mean_array))
      .def("_std", using_optimizer([](const Optimizer& o) { return to_array(o.deviations()); }))
      .def("_variables", using_optimizer(variable_names_and_labels))
      .def("_limits", using_optimizer(constraint_limits))
      .def("_x0", using_optimizer([](const Optimizer& o) { return to_array(o.x0()); }))
      .def("_awaited", &SharedOptimizer::awaited)
      .def_property_readonly(
          "popsize", using_optimizer([](const Optimizer& o) { return o.popsize(); }),
          "The rows of the current generation. It grows at a restart and in a noisy run.")
      .def_property_readonly("method",
                             using_optimizer([](const Optimizer& o) { return o.method(); }),
                             "The name of the method in use.")
      .def_property_readonly(
          "stop", using_optimizer([](const Optimizer& o) -> py::object {
            const std::optional<Status> status = o.stop();
            if (!status) return py::none();
            return py::module_::import("natevo").attr("Status")(to_string(*status));
          }),
          "None, or the Status that says why the run should end.");
  bind_trials(type);
  add_quick_method<quick_ask>(type, "ask", ask_doc);
  add_quick_method<quick_tell>(type, "tell", tell_doc);
}

}  // namespace natevo::python
