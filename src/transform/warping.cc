#include <algorithm>
#include <cmath>

#include "transform/adjustments.h"
#include "transform/types.h"

namespace headrace::transforms {
namespace {

Interval degrees_of(Declaration& d) { return d("degrees", types::spread(0, {})); }

Type<std::array<Interval, 2>> shears() {
  using Shears = std::array<Interval, 2>;
  const Type<Interval> one = types::spread(0, {-90, 90});
  return {one.annotation,
          one.takes + " along x, or four numbers for x and y",
          {},
          [=](const Argument& argument) -> std::optional<Shears> {
            const std::span<const Argument> items = types::items_in(argument);
            const bool both = items.size() == 4;
            const auto x = one.read(both ? Argument{items[0], items[1]} : argument);
            const auto y = both ? one.read({items[2], items[3]}) : Interval{};
            return x && y ? std::optional(Shears{*x, *y}) : std::nullopt;
          }};
}

// Takes the corners of the unit square, clockwise from the origin, to those given.
Homography square_to(const std::array<Point, 4>& corners) {
  const auto [a, b, c, d] = corners;
  const Point skew{a.x - b.x + c.x - d.x, a.y - b.y + c.y - d.y};
  const Point right{b.x - c.x, b.y - c.y};
  const Point bottom{d.x - c.x, d.y - c.y};
  const auto cross = [](Point p, Point q) { return p.x * q.y - p.y * q.x; };
  const double g = cross(skew, bottom) / cross(right, bottom);
  const double h = cross(right, skew) / cross(right, bottom);
  return {{b.x * (1 + g) - a.x, d.x * (1 + h) - a.x, a.x, b.y * (1 + g) - a.y, d.y * (1 + h) - a.y,
           a.y, g, h, 1}};
}

void random_rotation(Declaration& d) {
  d.about("Turns counter-clockwise. With `expand`, the result grows to hold the whole image.");
  const Interval degrees = degrees_of(d);
  const Interpolation interpolation = d("interpolation", types::interpolation(), "nearest");
  const bool expand = d("expand", types::flag(), false);
  const std::optional<Point> center = d("center", types::optional(types::pair()), kNone);
  const BorderChoice border{d("fill", types::per_channel(), 0), mask_fill(d)};
  d.plans(kMoves, [=](ImagePlan& image, Random& random) {
    apply_affine(image, {.angle = -degrees.draw(random), .center = center, .expand = expand},
                 interpolation, border.for_image(image));
  });
}

void random_affine(Declaration& d) {
  d.about("Shears, scales and turns, then shifts by up to the shares `translate` of the sides.");
  const Interval degrees = degrees_of(d);
  const auto translate = d("translate", types::optional(types::pair(types::kShare)), kNone);
  const auto scale = d("scale", types::optional(types::interval(types::kPositive)), kNone);
  const auto shear = d("shear", types::optional(shears()), kNone);
  const Interpolation interpolation = d("interpolation", types::interpolation(), "nearest");
  const PerChannel fill = d("fill", types::per_channel(), 0);
  const std::optional<Point> center = d("center", types::optional(types::pair()), kNone);
  const BorderChoice border{fill, mask_fill(d)};
  d.plans(kMoves, [=](ImagePlan& image, Random& random) {
    Affine affine{.angle = degrees.draw(random), .center = center};
    const auto shift = [&](double most) { return std::nearbyint(random.uniform(-most, most)); };
    if (translate) {
      affine.translation = {shift(translate->x * image.size().width),
                            shift(translate->y * image.size().height)};
    }
    if (scale) affine.scale = scale->draw(random);
    if (shear) affine.shear = {(*shear)[0].draw(random), (*shear)[1].draw(random)};
    apply_affine(image, affine, interpolation, border.for_image(image));
  });
}

void random_perspective(Declaration& d) {
  d.about("Moves each corner inward by up to the share `distortion_scale` of half of each side.");
  const double distortion = d("distortion_scale", types::number(types::kShare), 0.5);
  const double p = probability(d);
  const Interpolation interpolation = d("interpolation", types::interpolation(), "bilinear");
  const BorderChoice border{d("fill", types::per_channel(), 0), mask_fill(d)};
  d.plans_by_chance(p, kMoves, [=](ImagePlan& image, Random& random) {
    const Size size = image.size();
    const auto draw = [&](int side, bool far) -> double {
      const int half = side / 2;
      const int inward = random.below(static_cast<int>(distortion * half) + 1);
      return far ? side - 1 - inward : inward;
    };
    std::array<Point, 4> corners;
    for (int i = 0; i < 4; ++i)
      corners[i] = {draw(size.width, i == 1 || i == 2), draw(size.height, i >= 2)};
    const Homography map = square_to(corners) * Homography{{1.0 / (size.width - 1), 0, 0, 0,
                                                            1.0 / (size.height - 1), 0, 0, 0, 1}};
    // Corners that fall on one line leave no such map.
    if (std::ranges::all_of(map.inverse().entries, [](double each) { return std::isfinite(each); }))
      image.warp(map, size, interpolation, border.for_image(image));
  });
}

}  // namespace

Family warping() {
  return {"Warps",
          {{"RandomRotation", random_rotation},
           {"RandomAffine", random_affine},
           {"RandomPerspective", random_perspective}}};
}

}  // namespace headrace::transforms
