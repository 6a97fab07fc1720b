// Operations that Highway lacks, or spells differently from one release to the next.
// Like every -inl.h file, this one is compiled once for each SIMD target.
#if defined(HEADRACE_BASE_SIMD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_BASE_SIMD_INL_H_
#undef HEADRACE_BASE_SIMD_INL_H_
#else
#define HEADRACE_BASE_SIMD_INL_H_
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The build enables only targets whose vectors have a size known at compile time.
inline constexpr hn::ScalableTag<uint8_t> kU8;
inline constexpr hn::ScalableTag<int16_t> kI16;
inline constexpr hn::ScalableTag<uint16_t> kU16;
inline constexpr hn::ScalableTag<int32_t> kI32;
inline constexpr hn::ScalableTag<uint32_t> kU32;
inline constexpr hn::ScalableTag<float> kF32;
inline constexpr hn::Rebind<uint8_t, hn::ScalableTag<int16_t>> kHalfU8;
inline constexpr hn::Rebind<uint8_t, hn::ScalableTag<int32_t>> kQuarterU8;
inline constexpr int kBytes = static_cast<int>(hn::MaxLanes(kU8));

using U8s = hn::Vec<hn::ScalableTag<uint8_t>>;
using I16s = hn::Vec<hn::ScalableTag<int16_t>>;
using I32s = hn::Vec<hn::ScalableTag<int32_t>>;
using F32s = hn::Vec<hn::ScalableTag<float>>;

// Lane i is a[2i] * b[2i] + a[2i+1] * b[2i+1].
HWY_INLINE I32s multiply_pairs(I16s a, I16s b) {
  I32s odd = hn::Zero(kI32);
  const I32s even = hn::ReorderWidenMulAccumulate(kI32, a, b, hn::Zero(kI32), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

// `even` in the even lanes and `odd` in the odd ones.
HWY_INLINE I16s set_pairs(int even, int odd) {
  return hn::BitCast(
      kI16, hn::Set(kU32, (static_cast<uint32_t>(odd) << 16) | static_cast<uint16_t>(even)));
}

// Saturates. Each 128-bit block takes four lanes of `a`, then four of `b`, which undoes
// InterleaveLower and InterleaveUpper.
HWY_INLINE I16s pack_blocks(I32s a, I32s b) { return hn::ReorderDemote2To(kI16, a, b); }

HWY_INLINE I16s load_widened(const uint8_t* from) {
  return hn::PromoteTo(kI16, hn::LoadU(kHalfU8, from));
}

HWY_INLINE U8s reverse_bytes(U8s bytes) {
  alignas(16) static constexpr uint8_t kOrder[16] = {15, 14, 13, 12, 11, 10, 9, 8,
                                                     7,  6,  5,  4,  3,  2,  1, 0};
  return hn::ReverseBlocks(kU8, hn::TableLookupBytes(bytes, hn::LoadDup128(kU8, kOrder)));
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
