#include <algorithm>

#include "transform/types.h"

namespace headrace::transforms {
namespace {

constexpr Transform::Traits kLooksAtBoxes = {.moves = true, .needs_boxes = true};

// The largest intersection over union with a box whose middle is in the crop; -1 if there is none.
double best_overlap(std::span<const Corners> boxes, const Box& crop) {
  const Move move{.after = crop.size(), .box = crop};
  double best = -1;
  for (const Corners& box : boxes) {
    if (box.empty() || !box.centered_in(crop)) continue;
    const double shared = move(box).area();
    best =
        std::max(best, shared / (box.area() + static_cast<double>(crop.size().pixels()) - shared));
  }
  return best;
}

void random_iou_crop(Declaration& d) {
  d.about(
      "As in SSD: draws a least overlap from `sampler_options`, of which 1 leaves the image alone, "
      "and crops so that some box has it. Objects whose middle is outside the crop are dropped.");
  constexpr types::Limits kScales = {0, 1, true};
  const Interval scale{d("min_scale", types::number(kScales), 0.3),
                       d("max_scale", types::number(kScales), 1.0)};
  const Interval aspect{d("min_aspect_ratio", types::number({0}), 0.5),
                        d("max_aspect_ratio", types::number({0}), 2.0)};
  const std::vector<double> overlaps =
      d("sampler_options", types::optional(types::list(types::number())), kNone)
          .value_or(std::vector{0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0});
  const int64_t trials = d("trials", types::integer(1, 10'000), 40);
  d.require(scale.low <= scale.high && aspect.low <= aspect.high, "a minimum is above its maximum");
  d.require(!overlaps.empty(), "sampler_options is empty");
  d.plans(kLooksAtBoxes, [=](ImagePlan& image, Random& random) {
    constexpr int kRounds = 100;  // Some images suit none of the options.
    const auto [width, height] = image.size();
    for (int round = 0; round < kRounds && !image.boxes().empty(); ++round) {
      const double least = overlaps[random.below(overlaps.size())];
      if (least >= 1) return;
      for (int64_t trial = 0; trial < trials; ++trial) {
        Box crop{0, 0, static_cast<int>(width * scale.draw(random)),
                 static_cast<int>(height * scale.draw(random))};
        if (crop.empty() || crop.width < aspect.low * crop.height ||
            crop.width > aspect.high * crop.height) {
          continue;
        }
        crop.x = random.below(width - crop.width);
        crop.y = random.below(height - crop.height);
        if (best_overlap(image.boxes(), crop) < std::max(least, 0.0)) continue;
        image.select_objects({.kind = Move::Kind::kKeepCentered, .box = crop});
        return image.crop(crop);
      }
    }
  });
}

void random_zoom_out(Declaration& d) {
  d.about("Puts the image at a random place on a canvas that is `side_range` times as large.");
  const PerChannel fill = d("fill", types::per_channel(), 0);
  const Interval factors = d("side_range", types::interval({1, 1000}), {1.0, 4.0});
  const double p = probability(d);
  const BorderChoice border{fill, mask_fill(d)};
  d.plans_by_chance(p, kMoves, [=](ImagePlan& image, Random& random) {
    const double factor = factors.draw(random);
    const auto grown = [&](int side) { return static_cast<int>(std::min(side * factor, 1e9)); };
    const auto [width, height] = image.size();
    image.frame({-random.below(grown(width) - width), -random.below(grown(height) - height),
                 grown(width), grown(height)},
                border.for_image(image));
  });
}

void sanitize_bounding_boxes(Declaration& d) {
  d.about("Drops the objects whose box has a side below `min_size` or an area below `min_area`.");
  const auto side = static_cast<float>(d("min_size", types::number({0}), 1.0));
  const auto area = static_cast<float>(d("min_area", types::number({0}), 1.0));
  d.plans(kLooksAtBoxes, [=](ImagePlan& image, Random& /*random*/) {
    image.select_objects({.kind = Move::Kind::kKeepLarge, .least_side = side, .least_area = area});
  });
}

}  // namespace

Family detecting() {
  return {"Detection",
          {{"RandomIoUCrop", random_iou_crop},
           {"RandomZoomOut", random_zoom_out},
           {"SanitizeBoundingBoxes", sanitize_bounding_boxes}}};
}

}  // namespace headrace::transforms
