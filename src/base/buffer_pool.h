#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "headrace/bytes.h"

namespace headrace {

// Uninitialised memory. From 64 bytes on, it is aligned to 64.
std::shared_ptr<uint8_t> allocate_buffer(size_t size);

// Reuses large buffers, since fresh pages cost more than filling them. A buffer returns to the pool
// when its last owner lets go, and may outlive the pool. Safe to call from many threads.
class BufferPool {
 public:
  explicit BufferPool(size_t spare_limit = 0, Allocator allocator = {});
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  // Aligned to 64 bytes.
  std::shared_ptr<uint8_t> acquire(size_t size);
  // The most bytes that lie unused; the oldest go first.
  void set_spare_limit(size_t bytes);

 private:
  struct Shelf;
  std::shared_ptr<Shelf> shelf_;
  Allocator allocator_;
};

}  // namespace headrace
