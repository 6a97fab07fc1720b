#include "codec/interleaved.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/interleaved.cc"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

template <int kChannels>
HWY_INLINE void split_vector(const uint8_t* from, const PlaneRow& row, int x) {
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
HWY_INLINE void split(const uint8_t* from, const uint8_t* end, int width, PlaneRow row) {
  constexpr int kStep = kBytes * kChannels;
  int x = 0;
  for (; x < width && end - from >= kStep; x += kBytes, from += kStep) {
    split_vector<kChannels>(from, row, x);
  }
  if (x < width) {
    HWY_ALIGN uint8_t tail[kStep] = {};
    std::memcpy(tail, from, end - from);
    split_vector<kChannels>(tail, row, x);
  }
}

}  // namespace

void split_channels(const uint8_t* from, const uint8_t* end, int width, int channels,
                    const PlaneRow& row) {
  switch (channels) {
    case 1:
      return split<1>(from, end, width, row);
    case 2:
      return split<2>(from, end, width, row);
    case 3:
      return split<3>(from, end, width, row);
    default:
      return split<4>(from, end, width, row);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(split_channels);

void InterleavedReader::read_row(const PlaneRow& row) {
  HWY_DYNAMIC_DISPATCH(split_channels)(pixels_ + next_, end_, width_, channels_, row);
  next_ += stride_;
}

}  // namespace headrace
#endif
