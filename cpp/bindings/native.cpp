#include "native.hpp"

#include <pybind11/stl.h>

#include "bindings.hpp"

namespace natevo::python {
namespace {

/// The most residuals that a run takes. The pages that a function leaves alone cost no memory.
constexpr int residual_room = 10'000'000;

/// The signature, the address and the context of a function in a capsule.
py::tuple open_capsule(const py::capsule& capsule) {
  return py::make_tuple(capsule.name(), reinterpret_cast<std::uintptr_t>(capsule.get_pointer()),
                        reinterpret_cast<std::uintptr_t>(PyCapsule_GetContext(capsule.ptr())));
}

py::object call_from_python(const NativeObjective& objective, const Doubles& x) {
  Outcome outcome;
  {
    const py::gil_scoped_release release;
    outcome = objective.gives_residuals() ? objective.residuals(span_of(x))
                                          : Outcome{objective.value(span_of(x))};
  }
  if (outcome.value) return py::float_(*outcome.value);
  return py::module_::import("natevo").attr("Outcome")(py::arg("residuals") =
                                                           to_array(std::move(outcome.residuals)));
}

}  // namespace

template <class Returned, class... Arguments>
Returned NativeObjective::call(Arguments... arguments) const {
  std::optional<py::gil_scoped_acquire> gil;
  if (needs_gil_) gil.emplace();
  // NOLINTBEGIN(performance-no-int-to-ptr)
  const Returned returned =
      data_ ? reinterpret_cast<Returned (*)(Arguments..., void*)>(address_)(
                  arguments..., reinterpret_cast<void*>(*data_))
            : reinterpret_cast<Returned (*)(Arguments...)>(address_)(arguments...);
  // NOLINTEND(performance-no-int-to-ptr)
  if (needs_gil_ && PyErr_Occurred() != nullptr) throw py::error_already_set();
  if (failed_) {
    if (!gil) gil.emplace();
    py::set_error(py::type::handle_of(error_), error_);
    throw py::error_already_set();
  }
  return returned;
}

double NativeObjective::value(std::span<const double> x) const {
  return wide_ ? call<double>(static_cast<std::int64_t>(x.size()), x.data())
               : call<double>(static_cast<int>(x.size()), x.data());
}

Outcome NativeObjective::residuals(std::span<const double> x) const {
  // NOLINTNEXTLINE(modernize-make-unique): that would write to every page.
  thread_local const std::unique_ptr<double[]> room(new double[residual_room]);
  const std::int64_t count =
      wide_ ? call<std::int64_t>(static_cast<std::int64_t>(x.size()), x.data(),
                                 std::int64_t{residual_room}, room.get())
            : call<int>(static_cast<int>(x.size()), x.data(), residual_room, room.get());
  if (count < 0) return {std::nan("")};
  if (count == 0 || count > residual_room) {
    throw std::invalid_argument("fun returned " + std::to_string(count) +
                                ", but it must return the number of residuals that it wrote, or -1 "
                                "for a failed evaluation");
  }
  return {.residuals = {room.get(), room.get() + count}};
}

void NativeObjective::fail(py::object error) {
  if (!failed_) error_ = std::move(error);
  failed_ = true;
}

void bind_native(py::module_& module) {
  module.def("open_capsule", open_capsule);
  py::class_<NativeObjective>(module, "NativeObjective")
      .def(py::init<std::uintptr_t, bool, std::optional<std::uintptr_t>, bool, bool>())
      .def_property_readonly("gives_residuals", &NativeObjective::gives_residuals)
      .def("fail", &NativeObjective::fail)
      .def("__call__", call_from_python);
}

}  // namespace natevo::python
