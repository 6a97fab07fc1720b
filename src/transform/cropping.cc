#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "transform/parameters.h"

namespace headrace::transforms {
namespace {

// The index inside [0, size) whose pixel is shown at `index`.
int fold(int index, int size, PaddingMode mode) {
  if (mode == PaddingMode::kEdge || size == 1) return std::clamp(index, 0, size - 1);
  const int repeats_edge = mode == PaddingMode::kSymmetric ? 1 : 0;
  const int period = 2 * (size - 1 + repeats_edge);
  const int phase = (index % period + period) % period;
  return phase < size ? phase : period - repeats_edge - phase;
}

// Crops `box`, which may reach outside the image, and fills the outside from the inside.
void crop_folded(ImagePlan& image, const Box& box, PaddingMode mode) {
  image.apply(box.size(), [=](const uint8_t* in, Size size, uint8_t* out, size_t pixel_bytes) {
    const int first = std::clamp(0, box.x, box.right());
    const int end = std::clamp(size.width, first, box.right());
    for (int y = box.y; y < box.bottom(); ++y) {
      const uint8_t* row = in + pixel_bytes * size.width * fold(y, size.height, mode);
      const auto copy_folded = [&](int from, int to) {
        for (int x = from; x < to; ++x) {
          out = std::copy_n(row + pixel_bytes * fold(x, size.width, mode), pixel_bytes, out);
        }
      };
      copy_folded(box.x, first);
      if (end > first)
        out = std::copy_n(row + pixel_bytes * first, pixel_bytes * (end - first), out);
      copy_folded(end, box.right());
    }
  });
}

}  // namespace

TransformPtr center_crop(Size size) {
  check_size("CenterCrop", size);
  return make_transform("CenterCrop", Cacheable::kYes, [=](ImagePlan& image, Random& /*random*/) {
    const int lack_x = std::max(size.width - image.size().width, 0);
    const int lack_y = std::max(size.height - image.size().height, 0);
    image.pad({lack_x / 2, lack_y / 2, (lack_x + 1) / 2, (lack_y + 1) / 2}, {});
    // Ties go to even, as in Python.
    const auto half = [](int spare) { return static_cast<int>(std::nearbyint(spare / 2.0)); };
    image.crop({half(image.size().width - size.width), half(image.size().height - size.height),
                size.width, size.height});
  });
}

TransformPtr random_crop(Size size, const RandomCropOptions& options) {
  constexpr std::string_view kName = "RandomCrop";
  constexpr int kMaxPadding = 1 << 20;
  check_size(kName, size);
  const Padding& given = options.padding;
  const auto [least, most] = std::minmax({given.left, given.top, given.right, given.bottom});
  if (least < 0 || most > kMaxPadding) {
    fail_argument("RandomCrop: padding must be from 0 to {}", kMaxPadding);
  }
  const PerChannel fill(kName, "fill", options.fill);
  return make_transform(kName, Cacheable::kNo, [=](ImagePlan& image, Random& random) {
    Padding padding = options.padding;
    const auto draw = [&](int& before, int& after, int side, int wanted) {
      const int lack = wanted - (before + side + after);
      if (lack <= 0) return random.below(1 - lack);
      if (!options.pad_if_needed) {
        fail_data("the image of {} x {} is too small for a crop of {} x {} without pad_if_needed",
                  image.size().width, image.size().height, size.width, size.height);
      }
      before += lack;
      after += lack;
      return random.below(1 + lack);
    };
    const int y = draw(padding.top, padding.bottom, image.size().height, size.height);
    const int x = draw(padding.left, padding.right, image.size().width, size.width);
    if (options.padding_mode == PaddingMode::kConstant) {
      image.pad(padding, fill.for_image(image));
      image.crop({x, y, size.width, size.height});
    } else {
      crop_folded(image, {x - padding.left, y - padding.top, size.width, size.height},
                  options.padding_mode);
    }
  });
}

TransformPtr cutout(Size size, const std::vector<double>& fill, double probability) {
  check_size("Cutout", size);
  check_probability("Cutout", probability);
  const PerChannel color("Cutout", "fill", fill);
  return make_transform("Cutout", Cacheable::kNo, [=](ImagePlan& image, Random& random) {
    const Color& values = color.for_image(image);
    if (!random.chance(probability)) return;
    const int y = random.below(std::max(image.size().height - size.height, 0) + 1);
    const int x = random.below(std::max(image.size().width - size.width, 0) + 1);
    image.fill({x, y, size.width, size.height}, values);
  });
}

}  // namespace headrace::transforms
