#include "render/grain.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/grain.cc"
#include <hwy/foreach_target.h>

#include "render/tones-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

void grain_row(const ImagePlan::Fill& fill, const ImagePlan::Grain& grain, int y, int c,
               float* values) {
  const auto set = [](double value) HWY_ATTR { return hn::Set(kF32, static_cast<float>(value)); };
  const auto [low, high] = std::minmax(grain.bounds[0][c], grain.bounds[1][c]);
  const F32s numbers[] = {set(grain.deviation[c]), set(fill.color[c]), set(low), set(high)};
  const Normals normals(grain.key, y, c);
  for (int x = 0; x < fill.box.width; x += kBytes / 4) {
    F32s value = hn::Add(hn::Mul(normals.from(x), numbers[0]), numbers[1]);
    if (grain.adds) value = hn::Add(value, hn::LoadU(kF32, values + x));
    hn::StoreU(hn::Clamp(value, numbers[2], numbers[3]), kF32, values + x);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(grain_row);

const float* normal_quantiles() {
  constexpr int kCount = 1 << kQuantileBits;
  static const std::array<float, kCount> kQuantiles = [] {
    std::array<float, kCount> quantiles{};
    double x = 0;
    for (int i = 0; i < kCount / 2; ++i) {
      for (int step = 0; step < 8; ++step) {  // Newton's, from the quantile before.
        const double excess = std::erf(x) - (2 * i + 1.0) / kCount;
        x -= excess * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
      }
      quantiles[2 * i] = static_cast<float>(x * std::numbers::sqrt2);
      quantiles[2 * i + 1] = -quantiles[2 * i];
    }
    return quantiles;
  }();
  return kQuantiles.data();
}

void GrainPainter::paint(const Canvas& canvas, const ImagePlan::Fill& fill,
                         const ImagePlan::Grain& grain) {
  const auto add = HWY_DYNAMIC_DISPATCH(grain_row);
  const size_t width = fill.box.width;
  const int together = canvas.planar ? 1 : canvas.channels;  // The channels in one run of memory.
  float* values = values_.reset(width * together);
  float* channel = channel_.reset(width);
  for (int y = 0; y < fill.box.height; ++y) {
    for (int first = 0; first < canvas.channels; first += together) {
      uint8_t* row =
          canvas.data + canvas.offset(fill.box.x, fill.box.y + y, first) * size_of(canvas.dtype);
      load_values(row, values_.size(), canvas.dtype, values);
      if (together == 1) add(fill, grain, y, first, values);
      for (int c = 0; c < together && together > 1; ++c) {
        for (size_t x = 0; x < width; ++x) channel[x] = values[x * together + c];
        add(fill, grain, y, c, channel);
        for (size_t x = 0; x < width; ++x) values[x * together + c] = channel[x];
      }
      store_values(values, values_.size(), canvas.dtype, row);
    }
  }
}

}  // namespace headrace
#endif
