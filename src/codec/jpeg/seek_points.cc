#include "codec/jpeg/seek_points.h"

#include <cstring>

namespace headrace::jpeg {
namespace {

struct PackedPoint {
  uint16_t bits;
  DcPredictors dc;
};
static_assert(sizeof(PackedPoint) == 8);
// A coefficient takes at most 31 bits, and a restart pads each MCU by at most 7.
static_assert(kMaxSegmentBlocks * (kBlockSize * 31 + 7) <= UINT16_MAX);

}  // namespace

void pack(const SeekPoints& points, std::vector<uint8_t>& packed) {
  packed.resize(points.size() * sizeof(PackedPoint));
  uint8_t* out = packed.data();
  uint32_t bit = 0;
  for (const SeekPoint& point : points) {
    const PackedPoint item{static_cast<uint16_t>(point.bit - bit), point.dc};
    std::memcpy(out, &item, sizeof item);
    out += sizeof item;
    bit = point.bit;
  }
}

bool unpack(ByteView packed, const Frame& frame, const Scan& scan, SeekPoints& points) {
  if (packed.size() != frame.segments() * sizeof(PackedPoint)) return false;
  points.resize(frame.segments());
  const uint8_t* in = packed.data();
  uint64_t bit = 0;
  for (SeekPoint& point : points) {
    PackedPoint item{};
    std::memcpy(&item, in, sizeof item);
    in += sizeof item;
    bit += item.bits;
    point = {static_cast<uint32_t>(bit), item.dc};
  }
  return bit < scan.bits();
}

}  // namespace headrace::jpeg
