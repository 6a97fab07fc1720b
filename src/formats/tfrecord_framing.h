// A TFRecord is its length, the checksum of that, its data, and the checksum of that.

#pragma once

#include <isa-l/crc.h>

#include <bit>
#include <cstring>

#include "headrace/bytes.h"

namespace headrace {

inline constexpr size_t kTfCrcBytes = 4;
inline constexpr size_t kTfHeadBytes = 8 + kTfCrcBytes;

// Whether some bytes end in the masked CRC-32C of the rest.
inline bool ends_in_its_crc(ByteView bytes) {
  if (bytes.size() < kTfCrcBytes || bytes.size() > INT32_MAX) return false;
  const size_t size = bytes.size() - kTfCrcBytes;
  uint32_t stated = 0;
  std::memcpy(&stated, &bytes[size], sizeof stated);
  // NOLINTNEXTLINE(*-const-cast)
  const uint32_t crc =
      ~crc32_iscsi(const_cast<uint8_t*>(bytes.data()), static_cast<int>(size), ~0U);
  return stated == std::rotr(crc, 15) + 0xA282EAD8;
}

inline bool starts_tfrecord(ByteView bytes) {
  return bytes.size() >= kTfHeadBytes && ends_in_its_crc(bytes.first(kTfHeadBytes));
}

}  // namespace headrace
