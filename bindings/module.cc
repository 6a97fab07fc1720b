#include <algorithm>

#include "bindings.h"

namespace headrace::python {
namespace {

ImageHeader decode_with_pillow(ByteView bytes, Scratch<uint8_t>& pixels) {
  if (!nb::is_alive()) throw Error(ErrorKind::kIo, "the interpreter is ending");
  const nb::gil_scoped_acquire gil;
  try {
    const nb::object decode = nb::module_::import_("headrace._pillow").attr("decode");
    const nb::object result = decode(nb::bytes(bytes.data(), bytes.size()));
    if (nb::isinstance<nb::str>(result)) {
      throw Error(ErrorKind::kBadData, nb::cast<std::string>(result));
    }
    const auto image = nb::cast<InputArray<uint8_t, nb::ndim<3>, nb::c_contig>>(result[0]);
    std::copy_n(image.data(), image.size(), pixels.reset(image.size()));
    return {{static_cast<int>(image.shape(1)), static_cast<int>(image.shape(0))},
            static_cast<int>(image.shape(2)),
            Orientation::from_exif(nb::cast<uint32_t>(result[1]))};
  } catch (const nb::python_error& error) {
    throw Error(ErrorKind::kIo, error.what());  // It must not leave the GIL's scope.
  }
}

}  // namespace
}  // namespace headrace::python

NB_MODULE(_native, module) {
  using namespace headrace;
  // Data sets and loaders that live until exit are usual, and no leak.
  nb::set_leak_warnings(false);
  set_fallback_decoder(&python::decode_with_pillow);
  python::bind_errors();
  python::bind_values(module);
  python::bind_location(module);
  python::bind_dataset(module);
  python::bind_input(module);
  python::bind_transforms(module);
  python::bind_loader(module);
  python::bind_pipeline(module);
  python::bind_writer(module);
  python::bind_ingest(module);

  module.def("simd_targets", &simd_targets);
  module.def("use_simd_target", [](const std::string& name) { use_simd_target(name); });
  module.def("default_threads", &default_threads);
  module.def("check_image_size",
             [](int64_t width, int64_t height) { checked_image_size(width, height); });
}
