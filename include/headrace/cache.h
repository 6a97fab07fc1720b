#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "headrace/bytes.h"

namespace headrace {

// Remembers values that can be had again. It may forget any of them, never fails, and never returns
// anything but what was put under the key. Safe to call from many threads, and after a fork.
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
  // In bytes; 0 for no cache. A cache of another size is begun anew. Unset, it keeps its size, and
  // a new one has 8 GiB.
  std::optional<uint64_t> size = {};
  // Names the data set. An epoch uses each value once, so a full cache keeps those of its owner
  // rather than trade them for others. It gives up those of other owners that have not been used
  // since it was opened, and any that have not been used for a day.
  std::string owner = {};
};

// A handle on a cache file, which processes share. Null if the options ask for no cache, or for
// less than 256 KiB.
std::unique_ptr<Cache> open_disk_cache(const CacheOptions& options);

}  // namespace headrace
