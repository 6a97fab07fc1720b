#include "codec/jpeg/scan.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/scan.cc"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

// Copies from `*from` to `*to`, without stuffed zeros, up to the next marker or the last byte.
// Advances both.
void unstuff(const uint8_t** from, const uint8_t* end, uint8_t** to) {
  const uint8_t* in = *from;
  uint8_t* out = *to;
  while (end - in > kBytes) {
    const U8s bytes = hn::LoadU(kU8, in);
    hn::StoreU(bytes, kU8, out);
    const intptr_t first = hn::FindFirstTrue(kU8, hn::Eq(bytes, hn::Set(kU8, 0xFF)));
    if (first < 0) {
      in += kBytes;
      out += kBytes;
    } else if (in[first + 1] == 0) {
      in += first + 2;
      out += first + 1;
    } else {
      break;
    }
  }
  while (end - in > 1 && (in[0] != 0xFF || in[1] == 0)) {
    *out++ = in[0];
    in += in[0] == 0xFF ? 2 : 1;
  }
  *from = in;
  *to = out;
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(unstuff);

bool jpeg::Scan::load(ByteView& stuffed, int intervals) {
  constexpr size_t kMaxBytes = size_t{255} << 20;  // Bit offsets have 31 bits.
  if (stuffed.size() > kMaxBytes) return false;

  const uint8_t* in = stuffed.data();
  const uint8_t* const end = in + stuffed.size();
  uint8_t* out = bytes_.reset(stuffed.size() + kOverread);
  starts_.assign(1, 0);
  for (int interval = 0; interval < intervals; ++interval) {
    HWY_DYNAMIC_DISPATCH(unstuff)(&in, end, &out);
    if (end - in < 2) return false;
    if (interval + 1 < intervals) {
      if (in[1] != kFirstRestart + interval % 8) return false;
      in += 2;
    }
    starts_.push_back(static_cast<uint32_t>(out - bytes_.data()) * 8);
  }
  std::memset(out, 0, 64);
  stuffed = {in, end};
  return true;
}

bool jpeg::Scan::load(const Frame& frame) {
  ByteView rest = frame.stuffed_scan;
  return load(rest, frame.intervals()) && rest[1] == kEndOfImage;
}

}  // namespace headrace
#endif
