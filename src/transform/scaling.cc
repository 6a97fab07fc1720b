#include <algorithm>

#include "base/fail.h"
#include "transform/parameters.h"

namespace headrace::transforms {
namespace {

void check_dtype(std::string_view transform, DType dtype) {
  if (!is_float(dtype) || dtype == DType::kFloat64) {
    fail_argument("{}: dtype must be float32, float16 or bfloat16, not {}", transform,
                  name_of(dtype));
  }
}

}  // namespace

TransformPtr to_float(DType dtype) {
  check_dtype("ToFloat", dtype);
  return make_transform("ToFloat", Cacheable::kNo,
                        [=](ImagePlan& image, Random& /*random*/) { image.to_float(dtype); });
}

TransformPtr normalize(const std::vector<double>& mean, const std::vector<double>& deviation,
                       DType dtype) {
  constexpr std::string_view kName = "Normalize";
  check_dtype(kName, dtype);
  const PerChannel means(kName, "mean", mean);
  const PerChannel deviations(kName, "std", deviation);
  if (std::ranges::find(deviation, 0.0) != deviation.end()) {
    fail_argument("Normalize: std must not be zero");
  }
  return make_transform(kName, Cacheable::kNo, [=](ImagePlan& image, Random& /*random*/) {
    Color bias = means.for_image(image);
    Color gain = deviations.for_image(image);
    for (size_t c = 0; c < gain.size(); ++c) {
      gain[c] = 1 / gain[c];
      bias[c] *= -gain[c];
    }
    image.to_float(dtype);
    image.rescale(gain, bias);
  });
}

}  // namespace headrace::transforms
