#pragma once

#include <string_view>

#include "headrace/bytes.h"
#include "headrace/image.h"

namespace headrace {

inline constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

// The orientation in an EXIF block, with or without kExifPrefix. A block that is damaged or has no
// valid tag leaves the image as stored.
Orientation exif_orientation(ByteView exif);

}  // namespace headrace
