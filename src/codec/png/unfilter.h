#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::png {

// The first byte of a stored row.
enum Filter : uint8_t { kNone, kSub, kUp, kAverage, kPaeth };

// Restores the first `size` bytes of a row whose pixels have up to four bytes. All three rows need
// the slack of a Scratch, and `out` overlaps neither of the others.
void unfilter(const uint8_t* stored, const uint8_t* above, size_t size, size_t pixel_bytes,
              uint8_t* out);

}  // namespace headrace::png
