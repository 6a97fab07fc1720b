#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "headrace/bytes.h"

namespace headrace {

struct Hash128 {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Hash128&) const = default;
};

// Remembers values that can be computed again. It may forget any of them, never fails, and never
// returns anything but what was put under the key. Use one on each thread.
class Cache {
 public:
  virtual ~Cache() = default;

  // Returns the value, which lives in `storage`, or an empty view.
  [[nodiscard]] virtual ByteView get(const Hash128& key, Scratch<uint8_t>& storage) = 0;
  virtual void put(const Hash128& key, ByteView value) = 0;
};

// $HEADRACE_CACHE, or else "headrace" in the user's cache folder. Empty if the user has no home.
std::filesystem::path default_cache_folder();

struct CacheOptions {
  std::filesystem::path folder = default_cache_folder();  // Empty for no cache.
  uint64_t size = uint64_t{8} << 30;                      // In bytes; 0 for no cache.
};

// A handle on a cache file, which threads and processes share through handles of their own.
// Null if the options ask for no cache, or for less than 256 KiB.
std::unique_ptr<Cache> open_disk_cache(const CacheOptions& options);

}  // namespace headrace
