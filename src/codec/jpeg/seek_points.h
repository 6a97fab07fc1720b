#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "codec/jpeg/frame.h"
#include "codec/jpeg/scan.h"
#include "headrace/bytes.h"

namespace headrace::jpeg {

// Changes whenever the same file would get other packed points. The native format stores version 1.
inline constexpr uint64_t kSeekPointVersion = 1;

using DcPredictors = std::array<int16_t, kMaxComponents>;

// The decoder's state at the start of a segment.
struct SeekPoint {
  uint32_t bit = 0;
  DcPredictors dc{};

  bool operator==(const SeekPoint&) const = default;
};

// One for each segment, row by row.
using SeekPoints = std::vector<SeekPoint>;

// Eight bytes a point, little-endian: the bits since the point before, then the predictors.
void pack(const SeekPoints& points, std::vector<uint8_t>& packed);

// Returns false if `packed` cannot belong to this scan. Points that pass are safe to decode from.
[[nodiscard]] bool unpack(ByteView packed, const Frame& frame, const Scan& scan,
                          SeekPoints& points);

}  // namespace headrace::jpeg
