#include "render/tones.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/tones.cc"
#include <hwy/foreach_target.h>

#include "render/tones-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

// A shuffle looks up 16 levels, and gives zero for a negative index. So each half of the table is
// the XOR of eight shuffles, of the differences between its slices, as the index falls by 16.
void look_up_plane(const effects::Levels& levels, const uint8_t* from, size_t from_stride,
                   Size size, uint8_t* to, size_t stride) {
  U8s slices[16];
  for (int i = 0; i < 16; ++i) {
    slices[i] = hn::LoadDup128(kU8, &levels[16 * i]);
    if (i % 8 > 0) slices[i] = hn::Xor(slices[i], hn::LoadDup128(kU8, &levels[16 * (i - 1)]));
  }
  constexpr bool kIgnoresMiddleBits = HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4;
  for (int y = 0; y < size.height; ++y, from += from_stride, to += stride) {
    for (int x = 0; x < size.width; x += kBytes) {
      const U8s pixels = hn::LoadU(kU8, from + x);
      U8s index = hn::And(pixels, hn::Set(kU8, 0x7F));
      U8s dark = hn::Zero(kU8);
      U8s light = dark;
      HWY_UNROLL(8)
      for (int i = 0; i < 8; ++i, index = hn::Sub(index, hn::Set(kU8, 16))) {
        const U8s inside = kIgnoresMiddleBits ? index : hn::And(index, hn::Set(kU8, 0x8F));
        dark = hn::Xor(dark, hn::TableLookupBytesOr0(slices[i], inside));
        light = hn::Xor(light, hn::TableLookupBytesOr0(slices[8 + i], inside));
      }
      hn::StoreU(hn::IfThenElse(hn::TestBit(pixels, hn::Set(kU8, 0x80)), light, dark), kU8, to + x);
    }
  }
}

namespace {

// Some rows, and where they lie in their image.
struct Strip {
  PlaneRow row;
  size_t stride;
  Box box;
  int planes;
};

// Calls `change` with the three channels of some pixels, and stores the first kPlanes.
template <int kPlanes, class Change>
HWY_INLINE void change_colors(const Strip& strip, const Change& change) {
  const int width = strip.box.width;
  for (int y = 0; y < strip.box.height; ++y) {
    const PlaneRow row = advanced(strip.row, y * strip.stride);
    for (int x = 0; x < width; x += kShorts) {
      I16s rgb[3] = {load_widened(row[0] + x), load_widened(row[1] + x), load_widened(row[2] + x)};
      change(rgb);
      for (int c = 0; c < kPlanes; ++c) store_narrowed(rgb[c], row[c] + x);
    }
  }
}

// Green's weight does not fit 16 bits, so each of the others takes half of it.
HWY_INLINE I16s gray_of(const I16s* rgb) {
  const auto weigh = [](I16s red_green, I16s blue_green) HWY_ATTR {
    const I32s sum = hn::Add(multiply_pairs(red_green, set_pairs(19595, 19235)),
                             multiply_pairs(blue_green, set_pairs(7471, 19235)));
    return hn::ShiftRight<16>(hn::Add(sum, hn::Set(kI32, 1 << 15)));
  };
  return pack_blocks(
      weigh(hn::InterleaveLower(kI16, rgb[0], rgb[1]), hn::InterleaveLower(kI16, rgb[2], rgb[1])),
      weigh(hn::InterleaveUpper(kI16, rgb[0], rgb[1]), hn::InterleaveUpper(kI16, rgb[2], rgb[1])));
}

// A turn of the hue keeps the largest and the smallest channel. Measured in sixths of a turn times
// their difference, angles are integers, and nothing needs a division.
HWY_INLINE void turn_hue(I16s* rgb, I16s sixths) {
  const I16s most = hn::Max(rgb[0], hn::Max(rgb[1], rgb[2]));
  const I16s chroma = hn::Sub(most, hn::Min(rgb[0], hn::Min(rgb[1], rgb[2])));
  const I16s two = hn::Add(chroma, chroma);
  const I16s four = hn::Add(two, two);
  const I16s six = hn::Add(four, two);
  const auto wrap = [&](I16s angle) HWY_ATTR {
    return hn::Sub(angle, hn::IfThenZeroElse(hn::Lt(angle, six), six));
  };
  // This is one sixth past the hue, and so not negative.
  I16s angle = hn::IfThenElse(hn::Eq(most, rgb[1]), hn::Add(two, hn::Sub(rgb[2], rgb[0])),
                              hn::Add(four, hn::Sub(rgb[0], rgb[1])));
  angle = hn::Add(hn::IfThenElse(hn::Eq(most, rgb[0]), hn::Sub(rgb[1], rgb[2]), angle), chroma);
  angle = wrap(hn::Add(angle, hn::MulFixedPoint15(hn::ShiftLeft<3>(chroma), sixths)));
  for (int c = 2; c >= 0; --c, angle = wrap(hn::Add(angle, two))) {
    const I16s fall = hn::Min(hn::Min(angle, hn::Sub(four, angle)), chroma);
    rgb[c] = hn::Sub(most, hn::Max(fall, hn::Zero(kI16)));
  }
}

void change_bits(const Strip& strip, effects::Table::Bitwise bitwise) {
  const U8s first = hn::Set(kU8, bitwise.inverted_from.value_or(0));
  const U8s inverse = hn::Set(kU8, bitwise.inverted_from ? 255 : 0);
  const U8s kept = hn::Set(kU8, bitwise.kept);
  const int width = strip.box.width;
  for (int i = 0; i < strip.box.height * strip.planes; ++i) {
    uint8_t* row = strip.row[i % strip.planes] + i / strip.planes * strip.stride;
    for (int x = 0; x < width; x += kBytes) {
      const U8s levels = hn::LoadU(kU8, row + x);
      const U8s flipped = hn::IfThenZeroElse(hn::Lt(levels, first), inverse);
      hn::StoreU(hn::And(hn::Xor(levels, flipped), kept), kU8, row + x);
    }
  }
}

// Plane c gets what plane from[c] had.
void permute(const Strip& strip, std::array<uint8_t, kMaxChannels> from, int planes) {
  for (int y = 0; y < strip.box.height; ++y) {
    const PlaneRow row = advanced(strip.row, y * strip.stride);
    for (int x = 0; x < strip.box.width; x += kBytes) {
      U8s pixels[kMaxChannels];
      for (int c = 0; c < planes; ++c) pixels[c] = hn::LoadU(kU8, row[from[c]] + x);
      for (int c = 0; c < planes; ++c) hn::StoreU(pixels[c], kU8, row[c] + x);
    }
  }
}

void add_noise(const Strip& strip, effects::Noise noise) {
  const I32s kept = hn::Set(kI32, noise.clip ? -1 : 255);
  const Box box = strip.box;
  for (int y = 0; y < box.height; ++y) {
    for (int c = 0; c < strip.planes; ++c) {
      const Normals normals(noise.key, box.y + y, c);
      uint8_t* row = strip.row[c] + y * strip.stride;
      for (int x = 0; x < box.width; x += kBytes / 4) {
        const F32s change =
            hn::Add(hn::Mul(normals.from(box.x + x), hn::Set(kF32, noise.deviation)),
                    hn::Set(kF32, noise.mean));
        const I32s sum = hn::Add(hn::PromoteTo(kI32, hn::LoadU(kQuarterU8, row + x)),
                                 hn::ConvertTo(kI32, change));
        hn::StoreU(hn::DemoteTo(kQuarterU8, hn::And(sum, kept)), kQuarterU8, row + x);
      }
    }
  }
}

}  // namespace

void apply_tone(const Effect& effect, const PlaneRow& row, size_t stride, const Box& box,
                int planes) {
  const Strip strip{row, stride, box, planes};
  if (const auto* table = std::get_if<effects::Table>(&effect)) {
    if (table->bitwise) return change_bits(strip, *table->bitwise);
    for (int c = 0; c < planes; ++c)
      look_up_plane(table->levels, row[c], stride, box.size(), row[c], stride);
  } else if (const auto* saturate = std::get_if<effects::Saturate>(&effect)) {
    const I16s factor = set_factor(saturate->factor);
    change_colors<3>(strip, [&](I16s* rgb) HWY_ATTR {
      const I16s gray = gray_of(rgb);
      for (int c = 0; c < 3; ++c) rgb[c] = move_away(rgb[c], gray, factor);
    });
  } else if (const auto* hue = std::get_if<effects::Hue>(&effect)) {
    const float turn = hue->turn - std::floor(hue->turn);
    const I16s sixths = hn::Set(kI16, static_cast<int16_t>(std::lround(turn * 6 * 4096)));
    change_colors<3>(strip, [&](I16s* rgb) HWY_ATTR { turn_hue(rgb, sixths); });
  } else if (std::holds_alternative<effects::Gray>(effect)) {
    change_colors<1>(strip, [](I16s* rgb) HWY_ATTR { rgb[0] = gray_of(rgb); });
  } else if (const auto* noise = std::get_if<effects::Noise>(&effect)) {
    add_noise(strip, *noise);
  } else if (const auto* order = std::get_if<effects::Permute>(&effect)) {
    permute(strip, order->from, planes);
  } else {
    permute(strip, {}, 3);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(look_up_plane);
HWY_EXPORT(apply_tone);

void look_up(const effects::Levels& levels, const uint8_t* from, size_t from_stride, Size size,
             uint8_t* to, size_t stride) {
  HWY_DYNAMIC_DISPATCH(look_up_plane)(levels, from, from_stride, size, to, stride);
}

Rows ToneReader::open(Rows source, std::span<const Effect> list) {
  source_ = source;
  effects_ = list;
  planes_ = source.planes;
  int most = planes_;
  for (const Effect& effect : list) {
    planes_ = channels_after(effect, planes_);
    most = std::max(most, planes_);
  }
  needs_spares_ = most > planes_;
  return {this, planes_};
}

void ToneReader::start(const Box& region) {
  region_ = region;
  if (needs_spares_) spares_.reset(1, region.width, kMaxChannels);
  source_.reader->start(region);
}

void ToneReader::read_rows(PlaneRow row, size_t stride, int count) {
  if (!needs_spares_) return read_strip(row, stride, count);
  PlaneRow wider = spares_[0];
  for (int y = 0; y < count; ++y) {
    wider[0] = row[0] + y * stride;
    read_strip(wider, 0, 1);
  }
}

void ToneReader::read_strip(const PlaneRow& row, size_t stride, int count) {
  source_.reader->read_rows(row, stride, count);
  const auto apply = HWY_DYNAMIC_DISPATCH(apply_tone);
  int planes = source_.planes;
  for (const Effect& effect : effects_) {
    apply(effect, row, stride, {region_.x, region_.y, region_.width, count}, planes);
    planes = channels_after(effect, planes);
  }
  region_.y += count;
}

}  // namespace headrace
#endif
