#include "transform/adjustments.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/fail.h"

namespace headrace::transforms {
namespace {

using StretchKind = effects::Stretch::Kind;

// Whether it is RGB rather than gray.
bool has_colors(const ImagePlan& image) {
  if (image.channels() != 1 && image.channels() != 3)
    fail_argument("it takes images of 1 or 3 channels, not {}", image.channels());
  return image.channels() == 3;
}

void apply_bitwise(ImagePlan& image, effects::Table::Bitwise bitwise) {
  effects::Table table{.bitwise = bitwise};
  const int first = bitwise.inverted_from ? *bitwise.inverted_from : 256;
  for (uint8_t& level : table.levels) level = (level >= first ? 255 - level : level) & bitwise.kept;
  image.apply(table);
}

// Exact at each quarter turn, so that those neither blur nor grow an image.
Point direction_of(double degrees) {
  const double radians = degrees * std::numbers::pi / 180;
  const Point direction{std::cos(radians), std::sin(radians)};
  return std::fmod(degrees, 90) == 0 ? Point{std::round(direction.x), std::round(direction.y)}
                                     : direction;
}

// `extent` is the side of the turned image, which is centered on one of `side`.
int expanded_side(double extent, int side) {
  constexpr double kNoise = 1e-4;
  if (extent == std::round(extent)) return static_cast<int>(extent);
  return static_cast<int>(std::ceil((side + extent) / 2 - kNoise) -
                          std::floor((side - extent) / 2 + kNoise));
}

}  // namespace

void adjust_brightness(ImagePlan& image, double factor) {
  has_colors(image);
  const auto gain = static_cast<float>(factor);
  image.apply(effects::Table{effects::levels_from([=](float level) { return level * gain; })});
}

void adjust_contrast(ImagePlan& image, double factor) {
  has_colors(image);
  image.apply(effects::Stretch{StretchKind::kContrast, static_cast<float>(factor)});
}

void adjust_saturation(ImagePlan& image, double factor) {
  if (has_colors(image)) image.apply(effects::Saturate{static_cast<float>(factor)});
}

void adjust_hue(ImagePlan& image, double turn) {
  if (has_colors(image)) image.apply(effects::Hue{static_cast<float>(turn)});
}

void adjust_sharpness(ImagePlan& image, double factor) {
  image.apply(effects::Sharpen{static_cast<float>(factor)});
}

void autocontrast(ImagePlan& image) { image.apply(effects::Stretch{StretchKind::kAutocontrast}); }
void equalize(ImagePlan& image) { image.apply(effects::Stretch{StretchKind::kEqualize}); }

void invert(ImagePlan& image) { solarize(image, 0); }

void posterize(ImagePlan& image, int bits) {
  apply_bitwise(image, {static_cast<uint8_t>(0xFF00 >> bits), std::nullopt});
}

void solarize(ImagePlan& image, double threshold) {
  apply_bitwise(image, {255, static_cast<uint8_t>(std::ceil(threshold))});
}

void to_gray(ImagePlan& image, int channels) {
  if (has_colors(image)) image.apply(effects::Gray{});
  if (channels == 3) image.apply(effects::Spread{});
}

void apply_affine(ImagePlan& image, const Affine& affine, Interpolation interpolation,
                  const Border& border) {
  const auto [cosine, sine] = direction_of(affine.angle);
  const auto slope = [](double degrees) { return -std::tan(degrees * std::numbers::pi / 180); };
  const double scale = affine.scale;
  const Homography turn{
      {scale * cosine, -scale * sine, 0, scale * sine, scale * cosine, 0, 0, 0, 1}};
  const Homography linear = turn * Homography{{1, 0, 0, slope(affine.shear.y), 1, 0, 0, 0, 1}} *
                            Homography{{1, slope(affine.shear.x), 0, 0, 1, 0, 0, 0, 1}};
  const auto [width, height] = image.size();
  Size size = image.size();
  Point from = affine.center.value_or(Point{width / 2.0, height / 2.0});
  Point to{from.x + affine.translation.x, from.y + affine.translation.y};
  if (affine.expand) {
    const auto extent = [&](int row) {
      return std::abs(linear.entries[3 * row]) * image.size().width +
             std::abs(linear.entries[3 * row + 1]) * image.size().height;
    };
    size = {expanded_side(extent(0), width), expanded_side(extent(1), height)};
    from = {width / 2.0, height / 2.0};
    to = {size.width / 2.0, size.height / 2.0};
  }
  image.warp(
      Homography::translation(to.x, to.y) * linear * Homography::translation(-from.x, -from.y),
      size, interpolation, border);
}

}  // namespace headrace::transforms
