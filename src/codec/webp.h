#pragma once

#include "headrace/bytes.h"
#include "headrace/image.h"

namespace headrace {

// Decodes the first frame into interleaved RGB. Alpha is dropped.
ImageHeader decode_webp(ByteView bytes, Scratch<uint8_t>& pixels);

}  // namespace headrace
