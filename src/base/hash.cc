#include "base/hash.h"

#include <array>

#ifdef HEADRACE_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

namespace headrace {
namespace {

// xxHash picks its instruction set at the first long input, without a lock.
[[maybe_unused]] const uint64_t kDispatchChosen = [] {
  const std::array<uint8_t, 1024> zeros{};
  return XXH3_64bits(zeros.data(), zeros.size());
}();

}  // namespace

uint64_t hash64(ByteView bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Hash128 hash128(ByteView bytes, uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {hash.low64, hash.high64};
}

}  // namespace headrace
