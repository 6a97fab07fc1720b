#include <algorithm>

#include "transform/types.h"

namespace headrace::transforms {
namespace {

void to_float(Declaration& d) {
  d.about("Converts to floats. Integers are scaled to 0 to 1, and floats keep their scale.");
  const DType dtype = d("dtype", types::float_dtype(), "float32");
  d.plans(kRecolors, [=](ImagePlan& image, Random& /*random*/) { image.to_float(dtype); });
}

void normalize(Declaration& d) {
  d.about("Does as ToFloat, then subtracts `mean` and divides by `std`.");
  const PerChannel means = d("mean", types::per_channel());
  const PerChannel deviations = d("std", types::per_channel());
  const DType dtype = d("dtype", types::float_dtype(), "float32");
  d.require(std::ranges::count(deviations.values, 0.0) == 0, "std must not be zero");
  d.plans(kRecolors, [=](ImagePlan& image, Random& /*random*/) {
    Color bias = means.for_image(image, "mean");
    Color gain = deviations.for_image(image, "std");
    for (size_t c = 0; c < gain.size(); ++c) {
      gain[c] = 1 / gain[c];
      bias[c] *= -gain[c];
    }
    image.to_float(dtype);
    image.rescale(gain, bias);
  });
}

}  // namespace

Family scaling() { return {"Floats", {{"ToFloat", to_float}, {"Normalize", normalize}}}; }

}  // namespace headrace::transforms
