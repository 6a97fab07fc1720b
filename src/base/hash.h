#pragma once

#include <cstdint>
#include <vector>

#include "headrace/bytes.h"

namespace headrace {

// XXH3, whose values are the same on every machine and in every release.
uint64_t hash64(ByteView bytes, uint64_t seed = 0);
Hash128 hash128(ByteView bytes, uint64_t seed = 0);

template <class Range>
ByteView bytes_of_items(const Range& items) {
  return {reinterpret_cast<const uint8_t*>(std::data(items)),
          std::size(items) * sizeof(*std::data(items))};
}

}  // namespace headrace
