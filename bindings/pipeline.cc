#include "bindings.h"

namespace headrace::python {

void bind_pipeline(nb::module_& module) {
  nb::class_<Pipeline>(module, "Pipeline")
      .def("__init__",
           [](Pipeline* self, const TransformList& transforms, const Field& image, Layout layout,
              uint64_t seed,
              int threads) { new (self) Pipeline({transforms, image, layout, seed, threads}); })
      .def("one",
           [](const Pipeline& self, nb::handle image, uint64_t draw) {
             const Value given = view_of(image, Field::image());
             return nb::borrow<nb::any>(to_python(without_gil([&] { return self(given, draw); })));
           })
      .def("many", [](const Pipeline& self, const nb::list& images, uint64_t first_draw) {
        std::vector<Value> given;
        given.reserve(images.size());
        for (const nb::handle image : images) given.push_back(view_of(image, Field::image()));
        return nb::borrow<nb::any>(to_python(without_gil([&] { return self(given, first_draw); })));
      });
  module.def("scaling_of",
             [](const TransformList& transforms, const std::string& dtype, int channels) {
               const Scaling scaling = scaling_of(transforms, dtype_named(dtype), channels);
               return std::tuple(scaling.gain, scaling.bias, std::string(name_of(scaling.dtype)));
             });
}

}  // namespace headrace::python
