#include <algorithm>
#include <cmath>

#include "transform/adjustments.h"
#include "transform/types.h"

namespace headrace::transforms {
namespace {

void gaussian_blur(Declaration& d) {
  d.about("Blurs with a random deviation `sigma`.");
  constexpr int kMaxSide = 1001;
  const auto radii = [](Size sides) {
    const bool fits = sides.width % 2 == 1 && sides.height % 2 == 1 &&
                      std::max(sides.width, sides.height) <= kMaxSide;
    return fits ? std::optional(Size{sides.height / 2, sides.width / 2}) : std::nullopt;
  };
  const std::string takes = fmt::format("an odd side or (width, height), up to {}", kMaxSide);
  const Size radius = d("kernel_size", types::narrowed(types::size(), takes, Size{}, radii));
  const Interval sigma = d("sigma", types::number_or_interval(types::kPositive), {0.1, 2.0});
  d.plans(kRecolors, [=](ImagePlan& image, Random& random) {
    image.apply(effects::Blur{radius, sigma.draw(random)});
  });
}

void random_adjust_sharpness(Declaration& d) {
  d.about("Sharpens by a factor above 1, and softens by one below.");
  const double factor = d("sharpness_factor", types::number({0, effects::kMaxFactor}));
  d.plans_by_chance(probability(d), kRecolors,
                    [=](ImagePlan& image, Random& /*random*/) { adjust_sharpness(image, factor); });
}

void gaussian_noise(Declaration& d) {
  d.about(
      "Adds noise. `mean` and `sigma` are shares of white. Without `clip`, floats may leave 0 to "
      "1, and 8-bit values wrap.");
  const double mean = d("mean", types::number({-1000, 1000}), 0.0);
  const double sigma = d("sigma", types::number({0, 1000}), 0.1);
  const bool clip = d("clip", types::flag(), true);
  d.plans(kRecolors, [=](ImagePlan& image, Random& random) {
    image.add_noise(mean, sigma, clip, random.bits());
  });
}

// Empty stands for "random".
Type<std::optional<PerChannel>> erasing_value() {
  const Type<std::optional<PerChannel>> fixed = types::optional(types::per_channel());
  return {types::per_channel().annotation + " | str | None",
          types::per_channel().takes + ", or \"random\"",
          {},
          [=](const Argument& argument) {
            return fixed.read(types::choice({"random"}).read(argument) ? kNone : argument);
          }};
}

Box draw_erased(Size image, Interval scale, Interval ratios, Random& random) {
  constexpr int kTries = 10;
  for (int i = 0; i < kTries; ++i) {
    const double area = static_cast<double>(image.pixels()) * scale.draw(random);
    const double ratio = std::exp(random.uniform(std::log(ratios.low), std::log(ratios.high)));
    const double height = std::nearbyint(std::sqrt(area * ratio));
    const double width = std::nearbyint(std::sqrt(area / ratio));
    if (height >= image.height || width >= image.width) continue;
    const Size size{static_cast<int>(width), static_cast<int>(height)};
    return {random.below(image.width - size.width + 1),
            random.below(image.height - size.height + 1), size.width, size.height};
  }
  return {};
}

void random_erasing(Declaration& d) {
  d.about(
      "Fills a rectangle of a random share `scale` of the area. Random values are standard normal, "
      "so they belong after Normalize. `inplace` changes nothing.");
  const double p = probability(d);
  const Interval scale = d("scale", types::interval(types::kShare), {0.02, 0.33});
  const Interval ratio = d("ratio", types::interval(types::kPositive), {0.3, 3.3});
  const std::optional<PerChannel> value = d("value", erasing_value(), 0.0);
  d("inplace", types::flag(), false);
  d.plans_by_chance(p, kRecolors, [=](ImagePlan& image, Random& random) {
    const Box box = draw_erased(image.size(), scale, ratio, random);
    if (!value) return image.fill_randomly(box, random.bits());
    image.fill(box, value->for_image(image, "value"));
  });
}

void cutout(Declaration& d) {
  d.about("Fills a rectangle of one size, at a random place wholly inside the image.");
  const Size size = d("size", types::size());
  const PerChannel fill = d("fill", types::per_channel(), 0);
  d.plans_by_chance(probability(d, 1), kRecolors, [=](ImagePlan& image, Random& random) {
    const int y = random.below(std::max(image.size().height - size.height, 0) + 1);
    const int x = random.below(std::max(image.size().width - size.width, 0) + 1);
    image.fill({x, y, size.width, size.height}, fill.for_image(image, "fill"));
  });
}

}  // namespace

Family filtering() {
  return {"Blur, noise and erasing",
          {{"GaussianBlur", gaussian_blur},
           {"RandomAdjustSharpness", random_adjust_sharpness},
           {"GaussianNoise", gaussian_noise},
           {"RandomErasing", random_erasing},
           {"Cutout", cutout}}};
}

}  // namespace headrace::transforms
