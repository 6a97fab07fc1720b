#include "bindings.h"

namespace headrace::python {

void bind_transforms(nb::module_& module) {
  using namespace nb::literals;
  using namespace transforms;
  using Sides = std::array<int, 2>;  // Height, then width.
  using Numbers = std::vector<double>;
  using Range = std::array<double, 2>;

  nb::class_<Transform>(module, "Transform");  // NOLINT(bugprone-unused-raii)
  nb::enum_<Interpolation>(module, "Interpolation")
      .value("nearest", Interpolation::kNearest)
      .value("bilinear", Interpolation::kBilinear)
      .value("bicubic", Interpolation::kBicubic);
  nb::enum_<PaddingMode>(module, "PaddingMode")
      .value("constant", PaddingMode::kConstant)
      .value("edge", PaddingMode::kEdge)
      .value("reflect", PaddingMode::kReflect)
      .value("symmetric", PaddingMode::kSymmetric);

  module.def("random_resized_crop",
             [](Sides size, Range scale, Range ratio, Interpolation interpolation) {
               return random_resized_crop({size[1], size[0]}, {scale, ratio, interpolation});
             });
  module.def("resize", [](Sides size, Interpolation interpolation) {
    return resize({size[1], size[0]}, interpolation);
  });
  module.def("resize_shorter", &resize_shorter, "shorter"_a.none(), "max_size"_a.none(),
             "interpolation"_a);
  module.def("center_crop", [](Sides size) { return center_crop({size[1], size[0]}); });
  module.def("random_crop", [](Sides size, std::array<int, 4> padding, bool pad_if_needed,
                               Numbers fill, PaddingMode mode) {
    const auto [left, top, right, bottom] = padding;
    return random_crop({size[1], size[0]},
                       {{left, top, right, bottom}, pad_if_needed, std::move(fill), mode});
  });
  module.def("random_horizontal_flip", &random_horizontal_flip);
  module.def("cutout", [](Sides size, const Numbers& fill, double probability) {
    return cutout({size[1], size[0]}, fill, probability);
  });
  module.def("to_float", [](const std::string& dtype) { return to_float(dtype_named(dtype)); });
  module.def("normalize",
             [](const Numbers& mean, const Numbers& deviation, const std::string& dtype) {
               return normalize(mean, deviation, dtype_named(dtype));
             });
}

}  // namespace headrace::python
