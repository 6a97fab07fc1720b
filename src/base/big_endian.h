#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace headrace {

template <class Unsigned>
Unsigned load_big_endian(const uint8_t* from) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t word = 0;
  std::memcpy(&word, from, sizeof(Unsigned));
  return static_cast<Unsigned>(__builtin_bswap64(word) >> (64 - 8 * sizeof(Unsigned)));
}

}  // namespace headrace
