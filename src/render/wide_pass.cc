#include "render/wide_pass.h"

#include <algorithm>
#include <cmath>

namespace headrace {
namespace {

constexpr float kUnit = 1.0F / (1 << Filter::kBits);

template <class Pixel>
void add_row(const uint8_t* pixels, size_t offset, float weight, std::vector<float>& line) {
  const Pixel* row = reinterpret_cast<const Pixel*>(pixels) + offset;
  for (size_t i = 0; i < line.size(); ++i) line[i] += weight * static_cast<float>(row[i]);
}

}  // namespace

void WidePass::run(const uint8_t* pixels, DType dtype, const ImagePlan::Pass& pass,
                   const Canvas& canvas) {
  x_.assign(pass.x, pass.interpolation);
  y_.assign(pass.y, pass.interpolation);
  const size_t channels = canvas.channels;
  const size_t width = x_.outputs();
  const bool integers = dtype == DType::kUint16;
  float* values = values_.reset(width * channels);
  for (int y = 0; y < y_.outputs(); ++y) {
    line_.assign(x_.source_size() * channels, 0);
    for (int t = 0; t < y_.taps(y); ++t) {
      const size_t row = y_.source_begin() + y_.first(y) + t;
      const size_t offset = (row * pass.effected.width + x_.source_begin()) * channels;
      const float weight = kUnit * static_cast<float>(y_.weights(y)[t]);
      (integers ? add_row<uint16_t> : add_row<float>)(pixels, offset, weight, line_);
    }
    for (int x = 0; x < x_.outputs(); ++x) {
      for (size_t c = 0; c < channels; ++c) {
        float sum = 0;
        for (int t = 0; t < x_.taps(x); ++t) {
          sum += kUnit * static_cast<float>(x_.weights(x)[t]) *
                 line_[(x_.first(x) + t) * channels + c];
        }
        if (integers) sum = std::round(std::clamp<float>(sum, 0, UINT16_MAX));
        values[canvas.planar ? c * width + x : x * channels + c] =
            sum * canvas.gain[c] + canvas.bias[c];
      }
    }
    const size_t count = canvas.planar ? width : width * channels;
    for (size_t c = 0; c < (canvas.planar ? channels : 1); ++c) {
      const size_t offset = canvas.offset(pass.x.offset, pass.y.offset + y, static_cast<int>(c));
      store_values(values + c * width, count, canvas.dtype,
                   canvas.data + offset * size_of(canvas.dtype));
    }
  }
}

}  // namespace headrace
