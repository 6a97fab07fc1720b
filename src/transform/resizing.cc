#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "transform/parameters.h"

namespace headrace::transforms {
namespace {

// Ties go to even, as in Python.
int round_side(double side) { return static_cast<int>(std::nearbyint(std::min(side, 1e9))); }

Box draw_crop(Size image, const RandomResizedCropOptions& options, Random& random) {
  constexpr int kTries = 10;
  const auto [narrowest, widest] = options.ratio;
  for (int i = 0; i < kTries; ++i) {
    const double area =
        static_cast<double>(image.pixels()) * random.uniform(options.scale[0], options.scale[1]);
    const double ratio = std::exp(random.uniform(std::log(narrowest), std::log(widest)));
    const int width = round_side(std::sqrt(area * ratio));
    const int height = round_side(std::sqrt(area / ratio));
    if (width > 0 && width <= image.width && height > 0 && height <= image.height) {
      const int y = random.below(image.height - height + 1);
      return {random.below(image.width - width + 1), y, width, height};
    }
  }
  // The largest central crop whose ratio is in range.
  const int width = std::clamp(round_side(image.height * widest), 1, image.width);
  const int height = std::clamp(round_side(image.width / narrowest), 1, image.height);
  return {(image.width - width) / 2, (image.height - height) / 2, width, height};
}

void check_range(std::string_view name, std::array<double, 2> range, bool allow_zero) {
  if (!(range[0] <= range[1] && std::isfinite(range[1]) &&
        (range[0] > 0 || (allow_zero && range[0] == 0)))) {
    fail_argument("RandomResizedCrop: {} must be positive and in order, not ({}, {})", name,
                  range[0], range[1]);
  }
}

}  // namespace

TransformPtr random_resized_crop(Size size, const RandomResizedCropOptions& options) {
  constexpr std::string_view kName = "RandomResizedCrop";
  check_size(kName, size);
  check_range("scale", options.scale, true);
  check_range("ratio", options.ratio, false);
  return make_transform(kName, Cacheable::kNo, [=](ImagePlan& image, Random& random) {
    image.crop(draw_crop(image.size(), options, random));
    image.resize(size.width, size.height, options.interpolation);
  });
}

TransformPtr resize(Size size, Interpolation interpolation) {
  check_size("Resize", size);
  return make_transform("Resize", Cacheable::kYes, [=](ImagePlan& image, Random& /*random*/) {
    image.resize(size.width, size.height, interpolation);
  });
}

TransformPtr resize_shorter(std::optional<int> shorter, std::optional<int> max_size,
                            Interpolation interpolation) {
  if (!shorter && !max_size) fail_argument("Resize: give size or max_size");
  const int side = shorter.value_or(max_size.value_or(0));
  check_size("Resize", {side, side});
  if (shorter && max_size && *max_size <= *shorter) {
    fail_argument("Resize: max_size ({}) must be larger than size ({})", *max_size, *shorter);
  }
  return make_transform("Resize", Cacheable::kYes, [=](ImagePlan& image, Random& /*random*/) {
    const auto [width, height] = image.size();
    int64_t low = std::min(width, height);
    int64_t high = std::max(width, height);
    if (shorter) {
      high = *shorter * high / low;
      low = *shorter;
    }
    if (max_size && (!shorter || high > *max_size)) {
      low = std::max<int64_t>(*max_size * low / high, 1);
      high = *max_size;
    }
    image.resize(width <= height ? low : high, width <= height ? high : low, interpolation);
  });
}

}  // namespace headrace::transforms
