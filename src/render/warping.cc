#include "render/warping.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/warping.cc"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

using Packed = WarpReader::Packed;
using U16s = hn::Vec<hn::ScalableTag<uint16_t>>;
using U32s = hn::Vec<hn::ScalableTag<uint32_t>>;

constexpr int kPixels = kBytes / 4;

// Places are counted from the middle of the border's first pixel, and have this many bits of
// fraction.
constexpr int kShareBits = 8;
// Of a row, at a time.
constexpr int kPiece = 128;

// The square of kTaps x kTaps pixels around each place of a piece.
template <int kTaps>
struct Neighbours {
  HWY_ALIGN int32_t x[kPiece];
  HWY_ALIGN int32_t y[kPiece];
  HWY_ALIGN int32_t first[kPiece];
  HWY_ALIGN uint32_t rows[kTaps][kPiece * kTaps];

  // Plain loads of neighbours that lie side by side are quicker than a gather for each.
  HWY_INLINE void fetch(const Packed& image, int count) {
    HWY_UNROLL(4)
    for (int i = 0; i < count; ++i) {
      for (int row = 0; row < kTaps; ++row)
        std::memcpy(&rows[row][i * kTaps], image.pixels + first[i] + row * image.stride, 4 * kTaps);
    }
  }
  [[nodiscard]] HWY_INLINE I32s fraction(const int32_t* places) const {
    return hn::And(hn::Load(kI32, places), hn::Set(kI32, (1 << kShareBits) - 1));
  }
};

HWY_INLINE U32s sample(const Neighbours<1>& around, int i, int /*planes*/) {
  return hn::Load(kU32, around.rows[0] + i);
}

// Two channels at a time share a lane, in 16 bits each.
HWY_INLINE U32s sample(const Neighbours<2>& around, int i, int /*planes*/) {
  const auto twice = [](I32s low) HWY_ATTR {
    return hn::BitCast(kU16, hn::Or(low, hn::ShiftLeft<16>(low)));
  };
  const U16s right = twice(around.fraction(around.x + i));
  const U16s down = hn::ShiftLeft<8>(twice(around.fraction(around.y + i)));
  U32s pixels[4];
  hn::LoadInterleaved2(kU32, around.rows[0] + 2 * i, pixels[0], pixels[1]);
  hn::LoadInterleaved2(kU32, around.rows[1] + 2 * i, pixels[2], pixels[3]);
  U16s corners[4];
  for (int k = 0; k < 4; ++k) corners[k] = hn::BitCast(kU16, pixels[k]);
  const auto blend = [&](const auto& pick) HWY_ATTR {
    const auto across = [&](U16s a, U16s b) HWY_ATTR {
      return hn::Add(hn::ShiftLeft<8>(a), hn::Mul(hn::Sub(b, a), right));
    };
    const U16s top = across(pick(corners[0]), pick(corners[1]));
    const U16s bottom = across(pick(corners[2]), pick(corners[3]));
    const U16s level = hn::Add(hn::Sub(top, hn::MulHigh(top, down)), hn::MulHigh(bottom, down));
    return hn::Add(level, hn::Set(kU16, 128));
  };
  const U16s low_bytes = hn::Set(kU16, 255);
  const U16s even = blend([&](U16s pixels) HWY_ATTR { return hn::And(pixels, low_bytes); });
  const U16s odd = blend([](U16s pixels) HWY_ATTR { return hn::ShiftRight<8>(pixels); });
  return hn::BitCast(kU32, hn::Or(hn::ShiftRight<8>(even), hn::AndNot(low_bytes, odd)));
}

// The cubic with which Pillow warps, which is sharper than the one with which it resizes.
HWY_INLINE void cubic_weights(F32s after, F32s* weights) {
  const F32s before = hn::Sub(hn::Set(kF32, 1), after);
  const F32s both = hn::Mul(before, after);
  weights[0] = hn::Neg(hn::Mul(both, before));
  weights[3] = hn::Neg(hn::Mul(both, after));
  weights[1] = hn::Sub(before, weights[0]);
  weights[2] = hn::Sub(after, weights[3]);
}

HWY_INLINE U32s sample(const Neighbours<4>& around, int i, int planes) {
  const auto share = [&](const int32_t* places) HWY_ATTR {
    return hn::Mul(hn::ConvertTo(kF32, around.fraction(places)),
                   hn::Set(kF32, 1.0F / (1 << kShareBits)));
  };
  F32s across[4];
  F32s down[4];
  cubic_weights(share(around.x + i), across);
  cubic_weights(share(around.y + i), down);
  // Two pixels at a time are weighed across, in 14 bits.
  const auto in_pairs = [](F32s even, F32s odd) HWY_ATTR {
    const auto fixed = [](F32s weight) HWY_ATTR {
      return hn::NearestInt(hn::Mul(weight, hn::Set(kF32, 1 << 14)));
    };
    return hn::BitCast(
        kI16, hn::Or(hn::And(fixed(even), hn::Set(kI32, 0xFFFF)), hn::ShiftLeft<16>(fixed(odd))));
  };
  const I16s weights[2] = {in_pairs(across[0], across[1]), in_pairs(across[2], across[3])};
  const U32s low_half = hn::Set(kU32, 0xFFFF);
  F32s sums[kMaxChannels];
  for (F32s& sum : sums) sum = hn::Set(kF32, 0.5F);
  for (int row = 0; row < 4; ++row) {
    U32s pixels[4];
    hn::LoadInterleaved4(kU32, around.rows[row] + 4 * i, pixels[0], pixels[1], pixels[2],
                         pixels[3]);
    const F32s weight = hn::Mul(down[row], hn::Set(kF32, 1.0F / (1 << 14)));
    HWY_UNROLL(4)
    for (int c = 0; c < kMaxChannels; ++c) {
      if (c == planes) break;
      const auto weigh = [&](int pair) HWY_ATTR {
        const U32s left = pixels[2 * pair];
        const U32s right = pixels[2 * pair + 1];
        const auto both = hn::BitCast(
            kU16, c < 2 ? hn::Or(hn::And(left, low_half), hn::ShiftLeft<16>(right))
                        : hn::Or(hn::ShiftRight<16>(left), hn::AndNot(low_half, right)));
        const U16s levels =
            c % 2 == 0 ? hn::And(both, hn::Set(kU16, 255)) : hn::ShiftRight<8>(both);
        return multiply_pairs(hn::BitCast(kI16, levels), weights[pair]);
      };
      sums[c] = hn::Add(sums[c], hn::Mul(hn::ConvertTo(kF32, hn::Add(weigh(0), weigh(1))), weight));
    }
  }
  U32s result = hn::Zero(kU32);
  for (int c = kMaxChannels - 1; c >= 0; --c) {
    const I32s level = hn::Clamp(hn::ConvertTo(kI32, sums[c]), hn::Zero(kI32), hn::Set(kI32, 255));
    result = hn::Or(hn::ShiftLeft<8>(result), hn::BitCast(kU32, level));
  }
  return result;
}

template <int kTaps>
HWY_NOINLINE void sample_row(Packed image, const Homography& map, Box row, int planes,
                             uint32_t* out) {
  F32s slopes[3];
  F32s starts[3];
  for (int i = 0; i < 3; ++i) {
    const double* line = &map.entries[3 * i];
    slopes[i] = hn::Set(kF32, static_cast<float>(line[0]));
    starts[i] = hn::Set(kF32, static_cast<float>(line[0] / 2 + line[1] * (row.y + 0.5) + line[2]));
  }
  const bool divides = !map.affine();
  // From a place at a limit, all that is sampled is border. What is not a number goes there too.
  const auto inside = [](F32s place, int side) HWY_ATTR {
    const F32s low = hn::Set(kF32, 1);
    const F32s high = hn::Set(kF32, static_cast<float>(side + WarpReader::kBorder + 1));
    place = hn::Add(place, hn::Set(kF32, WarpReader::kBorder - 0.5F));
    place = hn::Min(hn::IfThenElse(hn::Gt(place, low), place, low), high);
    constexpr float kUnit = 1 << kShareBits;
    return hn::ConvertTo(kI32, hn::Add(hn::Mul(place, hn::Set(kF32, kUnit)),
                                       hn::Set(kF32, kTaps == 1 ? kUnit / 2 : 0.5F)));
  };
  const I32s back = hn::Set(kI32, kTaps == 4 ? image.stride + 1 : 0);
  F32s column = hn::Iota(kF32, static_cast<float>(row.x));
  Neighbours<kTaps> around;
  for (int begin = 0; begin < row.width; begin += kPiece) {
    const int count = std::min(kPiece, round_up(row.width - begin, kPixels));
    for (int i = 0; i < count; i += kPixels, column = hn::Add(column, hn::Set(kF32, kPixels))) {
      F32s x = hn::Add(hn::Mul(column, slopes[0]), starts[0]);
      F32s y = hn::Add(hn::Mul(column, slopes[1]), starts[1]);
      if (divides) {
        const F32s depth = hn::Add(hn::Mul(column, slopes[2]), starts[2]);
        x = hn::Div(x, depth);
        y = hn::Div(y, depth);
      }
      const I32s across = inside(x, image.size.width);
      const I32s down = inside(y, image.size.height);
      hn::Store(across, kI32, around.x + i);
      hn::Store(down, kI32, around.y + i);
      const I32s line = hn::Mul(hn::ShiftRight<kShareBits>(down), hn::Set(kI32, image.stride));
      hn::Store(hn::Sub(hn::Add(line, hn::ShiftRight<kShareBits>(across)), back), kI32,
                around.first + i);
    }
    around.fetch(image, count);
    for (int i = 0; i < count; i += kPixels)
      hn::Store(sample(around, i, planes), kU32, out + begin + i);
  }
}

}  // namespace

void pack_row(const PlaneRow& row, int planes, int width, uint32_t* out) {
  for (int x = 0; x < width; x += kBytes) {
    const auto load = [&](int c) HWY_ATTR { return hn::LoadU(kU8, row[c < planes ? c : 0] + x); };
    hn::StoreInterleaved4(load(0), load(1), load(2), load(3), kU8,
                          reinterpret_cast<uint8_t*>(out + x));
  }
}

void warp_row(const Packed& packed, const effects::Warp& warp, const Box& box, int planes,
              uint32_t* warped, const PlaneRow& row) {
  constexpr std::array kSamplers = {sample_row<1>, sample_row<2>, sample_row<4>};
  kSamplers[static_cast<int>(warp.interpolation)](packed, warp.to_source, box, planes, warped);
  for (int x = 0; x < box.width; x += kBytes) {
    U8s levels[kMaxChannels];
    hn::LoadInterleaved4(kU8, reinterpret_cast<const uint8_t*>(warped + x), levels[0], levels[1],
                         levels[2], levels[3]);
    for (int c = 0; c < kMaxChannels; ++c) {
      if (c < planes) hn::StoreU(levels[c], kU8, row[c] + x);
    }
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(pack_row);
HWY_EXPORT(warp_row);

Rows WarpReader::open(Rows source, Size size, const effects::Warp& warp) {
  source_ = source;
  warp_ = &warp;
  packed_ = {nullptr, size.width + 2 * kBorder, size};
  return {this, source.planes};
}

void WarpReader::start(const Box& region) {
  region_ = region;
  const auto [width, height] = packed_.size;
  const size_t stride = packed_.stride;
  uint32_t fill = 0;
  for (int c = 0; c < source_.planes; ++c) fill |= static_cast<uint32_t>(warp_->fill[c]) << 8 * c;
  uint32_t* out = pixels_.reset(stride * (height + 2 * kBorder) + 64);
  packed_.pixels = out;
  warped_.reset(round_up(region.width, 64));
  rows_.reset(1, width, source_.planes);
  source_.reader->start({0, 0, width, height});
  const auto pack = HWY_DYNAMIC_DISPATCH(pack_row);
  out = std::fill_n(out, kBorder * stride + kBorder, fill);
  for (int y = 0; y < height; ++y) {
    source_.reader->read_row(rows_[0]);
    pack(rows_[0], source_.planes, width, out);
    out = std::fill_n(out + width, 2 * kBorder, fill);
  }
  std::fill_n(out, kBorder * stride - kBorder, fill);
}

void WarpReader::read_row(const PlaneRow& row) {
  HWY_DYNAMIC_DISPATCH(warp_row)(packed_, *warp_, region_, source_.planes, warped_.data(), row);
  ++region_.y;
}

}  // namespace headrace
#endif
