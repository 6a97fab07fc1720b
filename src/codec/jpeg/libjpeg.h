#pragma once

#include <optional>

#include "codec/jpeg/frame.h"
#include "headrace/bytes.h"
#include "headrace/image.h"

namespace headrace::jpeg {

// libjpeg-turbo reads the header of each frame, so our decoders cannot understand it differently.
// `frame` is set if one of them takes the file. Throws Error.
ImageHeader read_header(ByteView bytes, std::optional<Frame>& frame);

// Decodes any JPEG, whole, into interleaved gray or RGB. Throws Error if pixels are missing or
// known to be wrong.
void decode_with_libjpeg(ByteView bytes, Scratch<uint8_t>& pixels);

}  // namespace headrace::jpeg
