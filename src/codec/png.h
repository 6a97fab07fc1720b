#pragma once

#include "headrace/bytes.h"
#include "headrace/image.h"

namespace headrace {

// Decodes into interleaved gray or RGB. Alpha is dropped; 16-bit samples keep their high byte.
ImageHeader decode_png(ByteView bytes, Scratch<uint8_t>& pixels);

}  // namespace headrace
