#include "render/remapping.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

namespace headrace {
namespace {

// The short copies of a border are of a size that is known here, or each would be a call.
template <size_t kPixelBytes>
void fold_plane(const effects::Fold& effect, const uint8_t* in, Size size, size_t given_bytes,
                uint8_t* out) {
  const size_t pixel_bytes = kPixelBytes > 0 ? kPixelBytes : given_bytes;
  const Box& box = effect.box;
  const int first = std::clamp(0, box.x, box.right());
  const int end = std::clamp(size.width, first, box.right());
  std::vector<size_t> offsets(box.width - (end - first));
  for (int i = 0; i < std::ssize(offsets); ++i) {
    const int x = box.x + i < first ? box.x + i : box.x + i + end - first;
    offsets[i] = pixel_bytes * fold(x, size.width, effect.mode);
  }
  for (int y = box.y; y < box.bottom(); ++y) {
    const uint8_t* row = in + pixel_bytes * size.width * fold(y, size.height, effect.mode);
    const auto copy_folded = [&](std::span<const size_t> some) {
      for (const size_t offset : some)
        std::memcpy(std::exchange(out, out + pixel_bytes), row + offset, pixel_bytes);
    };
    uint8_t* const middle = out + pixel_bytes * (first - box.x);
    if (end > first) std::memcpy(middle, row + pixel_bytes * first, pixel_bytes * (end - first));
    copy_folded(std::span(offsets).first(first - box.x));
    out += pixel_bytes * (end - first);
    copy_folded(std::span(offsets).subspan(first - box.x));
  }
}

template <class Pixel>
void warp_wide(const effects::Warp& warp, const Canvas& source, Pixel* out) {
  const auto at = [&](double x, double y, int c) -> double {
    if (!(x >= 0 && x < source.size.width && y >= 0 && y < source.size.height)) return warp.fill[c];
    const size_t offset = source.offset(static_cast<int>(x), static_cast<int>(y), c);
    return reinterpret_cast<const Pixel*>(source.data)[offset];
  };
  for (int row = 0; row < warp.size.height; ++row) {
    for (int column = 0; column < warp.size.width; ++column) {
      const auto [x, y] = warp.to_source({column + 0.5, row + 0.5});
      const double left = std::floor(x - 0.5);
      const double top = std::floor(y - 0.5);
      const bool blends = warp.interpolation != Interpolation::kNearest && std::isfinite(x + y);
      for (int c = 0; c < source.channels; ++c) {
        const auto across = [&](double line) {
          return std::lerp(at(left, line, c), at(left + 1, line, c), x - 0.5 - left);
        };
        const double value =
            blends ? std::lerp(across(top), across(top + 1), y - 0.5 - top) : at(x, y, c);
        *out++ = static_cast<Pixel>(std::is_integral_v<Pixel> ? std::round(value) : value);
      }
    }
  }
}

}  // namespace

bool remaps(const Effect& effect, DType dtype) {
  return dtype != DType::kUint8 || std::holds_alternative<effects::Fold>(effect);
}

Size size_after_remap(const Effect& effect) {
  const auto* warp = std::get_if<effects::Warp>(&effect);
  const Size size = warp != nullptr ? warp->size : std::get<effects::Fold>(effect).box.size();
  return checked_image_size(size.width, size.height);
}

void remap(const Effect& effect, const Canvas& source, const Canvas& result) {
  const auto* warp = std::get_if<effects::Warp>(&effect);
  if (warp == nullptr) {
    const int planes = source.planar ? source.channels : 1;
    const size_t bytes = source.channels / planes * size_of(source.dtype);
    const auto fold_one = bytes == 1 ? fold_plane<1> : (bytes == 3 ? fold_plane<3> : fold_plane<0>);
    for (int c = 0; c < planes; ++c) {
      fold_one(std::get<effects::Fold>(effect), source.data + source.offset(0, 0, c), source.size,
               bytes, result.data + result.offset(0, 0, c));
    }
  } else if (source.dtype == DType::kUint16) {
    warp_wide(*warp, source, reinterpret_cast<uint16_t*>(result.data));
  } else {
    warp_wide(*warp, source, reinterpret_cast<float*>(result.data));
  }
}

}  // namespace headrace
