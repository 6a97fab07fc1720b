// The part of a plan that deals with the values of pixels and their units.

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "headrace/image_plan.h"

namespace headrace {
namespace {

double largest_value(DType dtype) {
  if (dtype == DType::kUint8) return 255;
  return dtype == DType::kUint16 ? 65535 : 1;
}

constexpr Color all(double value) { return {value, value, value, value}; }
constexpr std::array<Color, 2> kUnbounded = {all(-HUGE_VAL), all(HUGE_VAL)};

}  // namespace

double ImagePlan::white() const { return largest_value(dtype_); }

Color ImagePlan::in_pixels(const Color& color) const {
  Color pixels{};
  for (int c = 0; c < channels(); ++c) {
    pixels[c] = (color[c] - bias_[c]) / gain_[c];
    if (is_float(source_dtype_)) continue;
    pixels[c] = std::round(pixels[c]);
    if (!(pixels[c] >= 0 && pixels[c] <= largest_value(source_dtype_))) {
      fail_argument(
          "it cannot work with a fill of {}, which no pixel becomes; put ToFloat and Normalize "
          "last",
          color[c]);
    }
  }
  return pixels;
}

void ImagePlan::check_fill(const Color& color) const {
  const auto fits = [&](double value) { return value >= 0 && value <= white(); };
  if (!is_float(dtype_) && !std::ranges::all_of(color, fits))
    fail_argument("fill must be from 0 to {} for {} pixels", white(), name_of(dtype_));
}

void ImagePlan::fill(const Box& box, const Color& color) {
  check_fill(color);
  const Box inside = intersect(box, {0, 0, size().width, size().height});
  if (!inside.empty()) last().fills.push_back({inside, color, converts_});
}

void ImagePlan::fill_randomly(const Box& box, uint64_t key) {
  if (!is_float(dtype_)) fail_argument("random values are floats; put it after Normalize");
  to_float(dtype_);
  const Box inside = intersect(box, {0, 0, size().width, size().height});
  if (!inside.empty())
    last().fills.push_back({inside, {}, true, Grain{all(1), key, false, kUnbounded}});
}

void ImagePlan::add_noise(double mean, double deviation, bool clip, uint64_t key) {
  if (!is_float(dtype_)) {
    return apply(effects::Noise{static_cast<float>(mean * white()),
                                static_cast<float>(deviation * white()), clip, key});
  }
  to_float(dtype_);
  const Grain grain{all(deviation), key, true, clip ? std::array{all(0), all(1)} : kUnbounded};
  last().fills.push_back({{0, 0, size().width, size().height}, all(mean), true, grain});
}

void ImagePlan::to_float(DType dtype) {
  if (!converts_) gain_.fill(1 / white());
  converts_ = true;
  dtype_ = dtype;
}

void ImagePlan::rescale(const Color& gain, const Color& bias) {
  rescaled_ = true;
  for (size_t c = 0; c < gain.size(); ++c) {
    gain_[c] *= gain[c];
    bias_[c] = bias_[c] * gain[c] + bias[c];
    for (Fill& fill : last().fills) {
      std::optional<Grain>& grain = fill.grain;
      if (fill.converted)
        fill.color[c] = fill.color[c] * gain[c] + (grain && grain->adds ? 0 : bias[c]);
      if (!grain) continue;
      grain->deviation[c] *= gain[c];
      for (Color& bound : grain->bounds) bound[c] = bound[c] * gain[c] + bias[c];
    }
  }
}

}  // namespace headrace
