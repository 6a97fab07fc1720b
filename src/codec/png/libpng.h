#pragma once

#include "headrace/bytes.h"
#include "headrace/image.h"
#include "headrace/value.h"

namespace headrace {

// Decodes into interleaved gray or RGB. Alpha is dropped; 16-bit samples keep their high byte.
ImageHeader decode_png(ByteView bytes, Scratch<uint8_t>& pixels);
// The numbers that a gray or palette file stores, unscaled, as height x width of uint8 or uint16.
Value decode_png_labels(ByteView bytes);

}  // namespace headrace
