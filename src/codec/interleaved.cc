#include "codec/interleaved.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>

#include "headrace/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/interleaved.cc"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

template <int kChannels>
HWY_INLINE void split_vector(const uint8_t* from, const PlaneRow& row, size_t x) {
  U8s planes[kMaxChannels];
  if constexpr (kChannels == 1) planes[0] = hn::LoadU(kU8, from);
  if constexpr (kChannels == 2) hn::LoadInterleaved2(kU8, from, planes[0], planes[1]);
  if constexpr (kChannels == 3) hn::LoadInterleaved3(kU8, from, planes[0], planes[1], planes[2]);
  if constexpr (kChannels == 4) {
    hn::LoadInterleaved4(kU8, from, planes[0], planes[1], planes[2], planes[3]);
  }
  for (int c = 0; c < kChannels; ++c) hn::StoreU(planes[c], kU8, row[c] + x);
}

template <int kChannels>
HWY_INLINE void split(ByteView pixels, size_t from_stride, Size size, PlaneRow row, size_t stride) {
  constexpr size_t kStep = size_t{kBytes} * kChannels;
  // The CPU does not foresee the jump from one row of a crop to the next.
  const size_t ahead = from_stride * (2048 / from_stride + 1);
  for (int y = 0; y < size.height; ++y) {
    size_t from = y * from_stride;
    int x = 0;
    for (; x < size.width && pixels.size() - from >= kStep; x += kBytes, from += kStep) {
      for (size_t line = 0; line < kStep; line += 64)
        hwy::Prefetch(pixels.data() + std::min(from + ahead + line, pixels.size()));
      split_vector<kChannels>(pixels.data() + from, row, y * stride + x);
    }
    if (x < size.width) {
      HWY_ALIGN uint8_t tail[kStep] = {};
      std::memcpy(tail, pixels.data() + from, pixels.size() - from);
      split_vector<kChannels>(tail, row, y * stride + x);
    }
  }
}

}  // namespace

void split_channels(ByteView pixels, size_t from_stride, Size size, int channels,
                    const PlaneRow& row, size_t stride) {
  switch (channels) {
    case 1:
      return split<1>(pixels, from_stride, size, row, stride);
    case 2:
      return split<2>(pixels, from_stride, size, row, stride);
    case 3:
      return split<3>(pixels, from_stride, size, row, stride);
    default:
      return split<4>(pixels, from_stride, size, row, stride);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(split_channels);

void InterleavedReader::read_rows(PlaneRow row, size_t stride, int count) {
  const auto split = HWY_DYNAMIC_DISPATCH(split_channels);
  split({pixels_ + next_, end_}, stride_, {width_, count}, channels_, row, stride);
  next_ += count * stride_;
}

}  // namespace headrace
#endif
