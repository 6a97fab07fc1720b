#include "codec/exif.h"

#include <algorithm>

namespace headrace {

Orientation Orientation::from_exif(uint32_t tag) {
  return {.transpose = tag >= 5 && tag <= 8,
          .mirror_x = tag == 2 || tag == 3 || tag == 6 || tag == 7,
          .mirror_y = tag == 3 || tag == 4 || tag == 7 || tag == 8};
}

Orientation exif_orientation(ByteView exif) {
  constexpr uint32_t kOrientationTag = 0x0112;
  constexpr uint32_t kLongType = 4;
  constexpr size_t kEntrySize = 12;

  while (text_of(exif).starts_with(kExifPrefix)) exif = exif.subspan(kExifPrefix.size());
  const bool little_endian = text_of(exif).starts_with("II");
  if (!little_endian && !text_of(exif).starts_with("MM")) return {};
  const auto number = [&](size_t at, size_t size) {
    uint32_t value = 0;
    if (at + size > exif.size()) return value;
    for (size_t i = 0; i < size; ++i) {
      value = value << 8 | exif[at + (little_endian ? size - 1 - i : i)];
    }
    return value;
  };

  const size_t directory = number(4, 4);
  const size_t end = std::min(exif.size(), directory + 2 + number(directory, 2) * kEntrySize);
  for (size_t entry = directory + 2; entry < end; entry += kEntrySize) {
    if (number(entry, 2) != kOrientationTag) continue;
    return Orientation::from_exif(number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2));
  }
  return {};
}

}  // namespace headrace
