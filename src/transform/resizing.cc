#include <algorithm>
#include <cmath>

#include "transform/types.h"

namespace headrace::transforms {
namespace {

// Ties go to even, as in Python.
int round_side(double side) { return static_cast<int>(std::nearbyint(std::min(side, 1e9))); }

Interpolation resampling(Declaration& d) {
  return d("interpolation", types::interpolation(), "bilinear");
}

void antialiasing(Declaration& d) { d("antialias", types::antialias(), true); }

Box draw_crop(Size image, Interval scale, Interval ratios, Random& random) {
  constexpr int kTries = 10;
  for (int i = 0; i < kTries; ++i) {
    const double area = static_cast<double>(image.pixels()) * scale.draw(random);
    const double ratio = std::exp(random.uniform(std::log(ratios.low), std::log(ratios.high)));
    const int width = round_side(std::sqrt(area * ratio));
    const int height = round_side(std::sqrt(area / ratio));
    if (width > 0 && width <= image.width && height > 0 && height <= image.height) {
      const int y = random.below(image.height - height + 1);
      return {random.below(image.width - width + 1), y, width, height};
    }
  }
  // The largest central crop whose ratio is in range.
  const int width = std::clamp(round_side(image.height * ratios.high), 1, image.width);
  const int height = std::clamp(round_side(image.width / ratios.low), 1, image.height);
  return {(image.width - width) / 2, (image.height - height) / 2, width, height};
}

// One of `shorter` and `max_size` may be missing.
void resize_shorter(ImagePlan& image, std::optional<int64_t> shorter,
                    std::optional<int64_t> max_size, Interpolation interpolation) {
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
}

// Rounds down, but not to nothing.
void resize_by(ImagePlan& image, double factor, Interpolation interpolation) {
  const auto scaled = [&](int side) {
    return static_cast<int64_t>(std::clamp(side * factor, 1.0, 1e9));
  };
  image.resize(scaled(image.size().width), scaled(image.size().height), interpolation);
}

double factor_to_fit(Size image, Size room) {
  return std::min(static_cast<double>(room.width) / image.width,
                  static_cast<double>(room.height) / image.height);
}

void random_resized_crop(Declaration& d) {
  d.about("Crops a random share `scale` of the area, with an aspect in `ratio`, and resizes it.");
  const Size size = d("size", types::size());
  const Interval scale = d("scale", types::interval({0}), {0.08, 1.0});
  const Interval ratio = d("ratio", types::interval(types::kPositive), {3.0 / 4, 4.0 / 3});
  const Interpolation interpolation = resampling(d);
  antialiasing(d);
  d.plans(kMoves, [=](ImagePlan& image, Random& random) {
    image.crop(draw_crop(image.size(), scale, ratio, random));
    image.resize(size.width, size.height, interpolation);
  });
}

void resize(Declaration& d) {
  d.about(
      "Resizes to (height, width). One number sets the shorter side and keeps the aspect ratio, "
      "unless the longer side would pass `max_size`.");
  bool one_number = true;
  Type<Size> sides = types::size();
  sides.read = [&, read = sides.read](const Argument& argument) {
    one_number = types::items_in(argument).size() == 1;
    return read(argument);
  };
  const std::optional<Size> size = d("size", types::optional(sides));
  const Interpolation interpolation = resampling(d);
  const auto max_size = d("max_size", types::optional(types::integer(1)), kNone);
  antialiasing(d);
  d.require(size || max_size, "give size or max_size");
  d.require(one_number || !max_size, "max_size goes only with a size of one number");
  d.require(!size || !max_size || *max_size > size->width, "max_size must be larger than size");
  d.plans(kMovesAlike, [=](ImagePlan& image, Random& /*random*/) {
    if (size && !one_number) return image.resize(size->width, size->height, interpolation);
    resize_shorter(image, size ? std::optional(size->width) : std::nullopt, max_size,
                   interpolation);
  });
}

void letterbox(Declaration& d) {
  d.about(
      "Resizes to fit `size` with the aspect ratio kept, and pads the rest: evenly, or without "
      "`center` on the right and below. Without `scale_up`, a smaller image is only padded.");
  const Size size = d("size", types::size());
  const PerChannel fill = d("fill", types::per_channel(), 0);
  const Interpolation interpolation = resampling(d);
  const bool scale_up = d("scale_up", types::flag(), true);
  const bool center = d("center", types::flag(), true);
  const BorderChoice border{fill, mask_fill(d)};
  d.plans(kMovesAlike, [=](ImagePlan& image, Random& /*random*/) {
    const double factor = std::min(factor_to_fit(image.size(), size), scale_up ? HUGE_VAL : 1);
    const int width = std::max(round_side(image.size().width * factor), 1);
    const int height = std::max(round_side(image.size().height * factor), 1);
    image.resize(width, height, interpolation);
    image.frame({center ? (width - size.width) / 2 : 0, center ? (height - size.height) / 2 : 0,
                 size.width, size.height},
                border.for_image(image));
  });
}

void scale_jitter(Declaration& d) {
  d.about(
      "Resizes to fit `target_size`, times a random factor. As in torchvision, the first of two "
      "sides is the width.");
  Type<Size> sides = types::size();
  sides.takes = "a side or (width, height)";
  const Size target = d("target_size", sides).transposed();
  const Interval scale = d("scale_range", types::interval(types::kPositive), {0.1, 2.0});
  const Interpolation interpolation = resampling(d);
  antialiasing(d);
  d.plans(kMoves, [=](ImagePlan& image, Random& random) {
    resize_by(image, factor_to_fit(image.size(), target) * scale.draw(random), interpolation);
  });
}

void random_shortest_size(Declaration& d) {
  d.about(
      "Resizes the shorter side to one of `min_size`, unless the longer would pass `max_size`.");
  const std::vector<int64_t> sides = d("min_size", types::list(types::integer(1)));
  const auto max_size = d("max_size", types::optional(types::integer(1)), kNone);
  const Interpolation interpolation = resampling(d);
  antialiasing(d);
  d.require(!sides.empty(), "min_size is empty");
  d.plans(kMoves, [=](ImagePlan& image, Random& random) {
    const auto [width, height] = image.size();
    const auto side = static_cast<double>(sides[random.below(sides.size())]);
    const double limit = max_size ? static_cast<double>(*max_size) : HUGE_VAL;
    resize_by(image, std::min(side / std::min(width, height), limit / std::max(width, height)),
              interpolation);
  });
}

void random_resize(Declaration& d) {
  d.about("Resizes the shorter side to at least `min_size` and less than `max_size`.");
  const int64_t least = d("min_size", types::integer(1));
  const int64_t end = d("max_size", types::integer(1));
  const Interpolation interpolation = resampling(d);
  antialiasing(d);
  d.require(end > least, "max_size must be larger than min_size");
  d.plans(kMoves, [=](ImagePlan& image, Random& random) {
    resize_shorter(image, least + random.below(end - least), std::nullopt, interpolation);
  });
}

}  // namespace

Family resizing() {
  return {"Resizing",
          {{"RandomResizedCrop", random_resized_crop},
           {"Resize", resize},
           {"Letterbox", letterbox},
           {"ScaleJitter", scale_jitter},
           {"RandomShortestSize", random_shortest_size},
           {"RandomResize", random_resize}}};
}

}  // namespace headrace::transforms
