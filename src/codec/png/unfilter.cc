#include "codec/png/unfilter.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/png/unfilter.cc"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

// Each pixel follows from the one to its left, so a vector holds one. Lanes past a short pixel hold
// nonsense, which the next pixel overwrites.
constexpr hn::FixedTag<int16_t, 4> kPixel;
constexpr hn::FixedTag<uint8_t, 4> kPixelBytes;
using Pixel = hn::Vec<decltype(kPixel)>;

template <class Predict>
HWY_INLINE void add_predictions(const uint8_t* differences, const uint8_t* above, size_t size,
                                size_t pixel_bytes, uint8_t* out, const Predict& predict) {
  Pixel left = hn::Zero(kPixel);
  Pixel corner = hn::Zero(kPixel);
  for (size_t x = 0; x < size; x += pixel_bytes) {
    const Pixel up = hn::PromoteTo(kPixel, hn::LoadU(kPixelBytes, above + x));
    const Pixel difference = hn::PromoteTo(kPixel, hn::LoadU(kPixelBytes, differences + x));
    const hn::Repartition<uint8_t, decltype(kPixel)> bytes;  // So that the sum wraps.
    left = hn::BitCast(kPixel, hn::Add(hn::BitCast(bytes, predict(left, up, corner)),
                                       hn::BitCast(bytes, difference)));
    hn::StoreU(hn::DemoteTo(kPixelBytes, left), kPixelBytes, out + x);
    corner = up;
  }
}

// Of the three, the nearest to left + up - corner. Where the corner lies between the others, that
// depends on which third of the way it has come.
HWY_INLINE Pixel paeth(Pixel left, Pixel up, Pixel corner) {
  const Pixel mark = hn::Sub(hn::Sub(hn::Add(corner, hn::Add(corner, corner)), up), left);
  const Pixel low = hn::Min(left, up);
  const Pixel high = hn::Max(left, up);
  return hn::IfThenElse(hn::Gt(mark, low), hn::IfThenElse(hn::Gt(high, mark), corner, low), high);
}

}  // namespace

void unfilter_row(const uint8_t* stored, const uint8_t* above, size_t size, size_t pixel_bytes,
                  uint8_t* out) {
  const uint8_t* differences = stored + 1;
  const auto add = [&](const auto& predict) HWY_ATTR {
    add_predictions(differences, above, size, pixel_bytes, out, predict);
  };
  switch (*stored) {
    case png::kSub:
      return add([](Pixel left, Pixel, Pixel) HWY_ATTR { return left; });
    case png::kUp:
      for (size_t x = 0; x < size; x += kBytes) {
        const U8s sum = hn::Add(hn::LoadU(kU8, differences + x), hn::LoadU(kU8, above + x));
        hn::StoreU(sum, kU8, out + x);
      }
      return;
    case png::kAverage:
      return add([](Pixel left, Pixel up, Pixel)
                     HWY_ATTR { return hn::ShiftRight<1>(hn::Add(left, up)); });
    case png::kPaeth:
      return add([](Pixel left, Pixel up, Pixel corner)
                     HWY_ATTR { return paeth(left, up, corner); });
    default:
      std::memcpy(out, differences, size);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(unfilter_row);

void png::unfilter(const uint8_t* stored, const uint8_t* above, size_t size, size_t pixel_bytes,
                   uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(unfilter_row)(stored, above, size, pixel_bytes, out);
}

}  // namespace headrace
#endif
