#pragma once

#include <cstdint>
#include <span>

#include "headrace/value.h"

namespace headrace {

// Keeps samples by row until it is full. An epoch uses each row once, so replacing any would gain
// nothing. Its memory is shared with processes forked later. Safe to call from many threads.
class MemoryCache {
 public:
  // A bit for each column: whether it is an image that is still to be transposed.
  using Transposed = uint64_t;

  MemoryCache(int64_t rows, uint64_t bytes);
  MemoryCache(const MemoryCache&) = delete;
  MemoryCache& operator=(const MemoryCache&) = delete;
  ~MemoryCache();

  [[nodiscard]] bool full() const;
  [[nodiscard]] bool has(int64_t row) const { return offset_of(row) != 0; }
  // The values point into the cache.
  [[nodiscard]] bool get(int64_t row, Sample& sample, Transposed& transposed) const;
  void put(int64_t row, const Sample& sample, Transposed transposed);

 private:
  [[nodiscard]] uint64_t offset_of(int64_t row) const;

  std::span<uint8_t> memory_;
  uint64_t* used_ = nullptr;
  std::span<uint64_t> offsets_;  // Of each row's record; 0 for none.
};

}  // namespace headrace
