#include "lent.hpp"

#include <pybind11/stl.h>

namespace natevo::python {

void bind_lent(py::module_& module) {
  py::class_<LentBatch>(module, "Batch")
      .def_property_readonly("size", [](LentBatch self) { return self->batch.size(); })
      .def_property_readonly("chunk_size", [](LentBatch self) { return self->batch.chunk_size(); })
      .def_property_readonly("row_bytes",
                             [](LentBatch self) {
                               return self->optimizer.dimension() *
                                      with_scalar(self->optimizer.dtype(),
                                                  [](auto number) { return sizeof(number); });
                             })
      .def_property_readonly("generation_row",
                             [](LentBatch self) {
                               const ReleaseIfLong release(self->calls_python);
                               return self->batch.generation_row();
                             })
      .def("points", [](LentBatch self, std::size_t first,
                        std::size_t count) { return self->points(first, count); })
      .def("seeds",
           [](LentBatch self, std::size_t first, std::size_t count) {
             const ReleaseIfLong release(self->calls_python);
             std::vector<std::uint32_t> seeds(count);
             for (std::size_t i = 0; i < count; ++i) seeds[i] = self->batch.seed(first + i);
             return seeds;
           })
      .def(
          "report",
          [](LentBatch self, std::size_t first, std::size_t count, py::handle values,
             const std::optional<Doubles>& constraints, const py::list& notes) {
            return self->report(first, count, values, constraints, notes);
          },
          py::arg(), py::arg(), py::arg(), py::arg(), py::arg("notes") = py::list())
      .def_property_readonly("in_time",
                             [](LentBatch self) {
                               const ReleaseIfLong release(self->calls_python);
                               return self->batch.in_time();
                             })
      .def("expect_workers",
           [](LentBatch self, int workers) {
             const ReleaseIfLong release(self->calls_python);
             self->batch.expect_workers(workers);
           })
      .def("state", [](LentBatch self) { return py::bytes(self->optimizer.serialize()); });

  py::class_<LentQueue>(module, "Queue")
      .def_property_readonly(
          "over", [](LentQueue self) { return self->use([](Queue& each) { return each.over(); }); })
      .def("expect_workers",
           [](LentQueue self, int workers) {
             self->use([&](Queue& each) { each.expect_workers(workers); });
           })
      .def("take", [](LentQueue self) { return self->take(); })
      .def(
          "report",
          [](LentQueue self, std::int64_t id, py::handle value,
             const std::optional<Doubles>& constraints, py::handle note) {
            self->report(id, value, constraints,
                         note.is_none() ? Circumstances() : to_circumstances(note));
          },
          py::arg(), py::arg(), py::arg(), py::arg("note") = py::none());
}

}  // namespace natevo::python
