#include "codec/jpeg/color.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/color.cc"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

// Bytes are widened by parting even pixels from odd ones, which takes no shuffle and is how
// upsampling yields them anyway.
struct Pixels {
  I16s even;
  I16s odd;
};

HWY_INLINE Pixels load_pixels(const uint8_t* from) {
  const auto pairs = hn::BitCast(kU16, hn::LoadU(kU8, from));
  return {hn::BitCast(kI16, hn::And(pairs, hn::Set(kU16, 0xFF))),
          hn::BitCast(kI16, hn::ShiftRight<8>(pairs))};
}

HWY_INLINE void store_pixels(I16s even, I16s odd, uint8_t* to) {
  const auto clamp = [](I16s value) HWY_ATTR {
    return hn::BitCast(kU16, hn::Min(hn::Max(value, hn::Zero(kI16)), hn::Set(kI16, 255)));
  };
  hn::StoreU(hn::BitCast(kU8, hn::Or(clamp(even), hn::ShiftLeft<8>(clamp(odd)))), kU8, to);
}

// libjpeg adds (91881 * cr + 32768) >> 16 for red and (116130 * cb + 32768) >> 16 for blue.
// These 15-bit fractions give the same for every input.
constexpr int kRedFraction = 13173;
constexpr int kBlueFraction = 25297;
static_assert([] {
  for (int c = -128; c < 128; ++c) {
    if (c + ((kRedFraction * c + 16384) >> 15) != (91881 * c + 32768) >> 16) return false;
    if (c + ((kBlueFraction * c + 16384) >> 15) != (116130 * c + 32768) >> 16) return false;
  }
  return true;
}());

struct Rgb {
  I16s red;
  I16s green;
  I16s blue;
};

HWY_INLINE Rgb convert(I16s luma, I16s cb, I16s cr) {
  cb = hn::Sub(cb, hn::Set(kI16, 128));
  cr = hn::Sub(cr, hn::Set(kI16, 128));
  const auto green_of = [](I16s pairs) HWY_ATTR {
    return hn::ShiftRight<16>(
        hn::Add(multiply_pairs(pairs, set_pairs(-22554, 65536 - 46802)), hn::Set(kI32, 32768)));
  };
  const I16s green = pack_blocks(green_of(hn::InterleaveLower(kI16, cb, cr)),
                                 green_of(hn::InterleaveUpper(kI16, cb, cr)));
  return {hn::Add(hn::Add(luma, cr), hn::MulFixedPoint15(cr, hn::Set(kI16, kRedFraction))),
          hn::Add(hn::Sub(luma, cr), green),
          hn::Add(hn::Add(luma, cb), hn::MulFixedPoint15(cb, hn::Set(kI16, kBlueFraction)))};
}

HWY_INLINE void store_rgb(Pixels luma, Pixels cb, Pixels cr, const PlaneRow& rgb, int x) {
  const Rgb even = convert(luma.even, cb.even, cr.even);
  const Rgb odd = convert(luma.odd, cb.odd, cr.odd);
  store_pixels(even.red, odd.red, rgb[0] + x);
  store_pixels(even.green, odd.green, rgb[1] + x);
  store_pixels(even.blue, odd.blue, rgb[2] + x);
}

// A triangle filter: three quarters of the nearer sample, on each axis. The rounding alternates.
template <bool kHalfHeight>
HWY_INLINE Pixels upsample(jpeg::ChromaRows rows, int at) {
  const auto thrice = [](I16s value) HWY_ATTR { return hn::Add(hn::Add(value, value), value); };
  const auto column = [&](int x) HWY_ATTR {
    const I16s near = load_widened(rows.near + x);
    return kHalfHeight ? hn::Add(thrice(near), load_widened(rows.far + x)) : near;
  };
  constexpr int kShift = kHalfHeight ? 4 : 2;
  const I16s middle = thrice(column(at));
  return {hn::ShiftRight<kShift>(
              hn::Add(hn::Add(middle, column(at - 1)), hn::Set(kI16, kHalfHeight ? 8 : 1))),
          hn::ShiftRight<kShift>(
              hn::Add(hn::Add(middle, column(at + 1)), hn::Set(kI16, kHalfHeight ? 7 : 2)))};
}

template <bool kHalfHeight>
HWY_INLINE void upsample_row(const uint8_t* luma, jpeg::ChromaRows cb, jpeg::ChromaRows cr,
                             int width, PlaneRow rgb) {
  for (int x = 0; x < width; x += kBytes) {
    store_rgb(load_pixels(luma + x), upsample<kHalfHeight>(cb, x / 2),
              upsample<kHalfHeight>(cr, x / 2), rgb, x);
  }
}

}  // namespace

void convert_row(const uint8_t* luma, const uint8_t* cb, const uint8_t* cr, int width,
                 const PlaneRow& row) {
  const PlaneRow rgb = row;
  for (int x = 0; x < width; x += kBytes) {
    store_rgb(load_pixels(luma + x), load_pixels(cb + x), load_pixels(cr + x), rgb, x);
  }
}

void convert_subsampled_row(const uint8_t* luma, jpeg::ChromaRows cb, jpeg::ChromaRows cr,
                            int width, const PlaneRow& rgb) {
  if (cb.far != nullptr) {
    upsample_row<true>(luma, cb, cr, width, rgb);
  } else {
    upsample_row<false>(luma, cb, cr, width, rgb);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(convert_row);
HWY_EXPORT(convert_subsampled_row);

void jpeg::ycc_to_rgb(const uint8_t* luma, const uint8_t* cb, const uint8_t* cr, int width,
                      const PlaneRow& rgb) {
  HWY_DYNAMIC_DISPATCH(convert_row)(luma, cb, cr, width, rgb);
}

void jpeg::upsample_to_rgb(const uint8_t* luma, ChromaRows cb, ChromaRows cr, int width,
                           const PlaneRow& rgb) {
  HWY_DYNAMIC_DISPATCH(convert_subsampled_row)(luma, cb, cr, width, rgb);
}

}  // namespace headrace
#endif
