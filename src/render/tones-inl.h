// Arithmetic on 8-bit levels that several effects share.
#if defined(HEADRACE_RENDER_TONES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_RENDER_TONES_INL_H_
#undef HEADRACE_RENDER_TONES_INL_H_
#else
#define HEADRACE_RENDER_TONES_INL_H_
#endif

#include <array>
#include <cmath>

#include "base/simd-inl.h"
#include "headrace/random.h"
#include "render/grain.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

inline constexpr int kShorts = kBytes / 2;

HWY_INLINE void store_narrowed(I16s levels, uint8_t* to) {
  hn::StoreU(hn::DemoteTo(kHalfU8, levels), kHalfU8, to);
}

// For `move_away`.
HWY_INLINE I16s set_factor(float factor) {
  return hn::Set(kI16, static_cast<int16_t>(std::lround(factor * 512)));
}

// base + (level - base) * factor, rounded down.
HWY_INLINE I16s move_away(I16s level, I16s base, I16s factor) {
  return hn::Add(base, hn::MulHigh(hn::ShiftLeft<7>(hn::Sub(level, base)), factor));
}

// Standard normal numbers that follow from a key, a row, a channel and their column.
class Normals {
 public:
  Normals(uint64_t key, int row, int channel)
      : seed_(mix(key + (static_cast<uint64_t>(row) * kMaxChannels + channel) * kGoldenGamma)) {}

  [[nodiscard]] HWY_INLINE F32s from(int column) const {
    auto bits = hn::Add(lanes_, hn::Set(kU32, static_cast<uint32_t>(seed_) + column));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), hn::Set(kU32, 0x21F0AAAD));
    bits = hn::Add(hn::Xor(bits, hn::ShiftRight<15>(bits)), hn::Set(kU32, seed_ >> 32));
    bits = hn::Mul(bits, hn::Set(kU32, 0x735A2D97));
    return hn::GatherIndex(kF32, quantiles_,
                           hn::BitCast(kI32, hn::ShiftRight<32 - kQuantileBits>(bits)));
  }

 private:
  hn::Vec<decltype(kU32)> lanes_ = hn::Iota(kU32, 0);
  uint64_t seed_;
  const float* quantiles_ = normal_quantiles();
};

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
