#pragma once

#include <cstdint>

#include "headrace/image.h"

namespace headrace::jpeg {

// The chroma of one row of pixels. Where chroma has half the rows, `far` is the second nearest.
struct ChromaRows {
  const uint8_t* near = nullptr;
  const uint8_t* far = nullptr;
};

// Both equal libjpeg's default output, and read and write whole vectors past `width`.
void ycc_to_rgb(const uint8_t* luma, const uint8_t* cb, const uint8_t* cr, int width,
                const PlaneRow& rgb);

// For chroma of half the width, which is read from one sample before the row to one after it.
// `far` is null where chroma has every row.
void upsample_to_rgb(const uint8_t* luma, ChromaRows cb, ChromaRows cr, int width,
                     const PlaneRow& rgb);

}  // namespace headrace::jpeg
