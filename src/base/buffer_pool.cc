#include "base/buffer_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <new>
#include <vector>

#include "base/arithmetic.h"

namespace headrace {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kHugePage = size_t{2} << 20;
// The allocator does as well as a pool below this.
constexpr size_t kMinPooled = size_t{16} << 10;

struct Release {
  size_t size;
  mutable std::shared_ptr<uint8_t> lent = nullptr;  // If it is an Allocator's.

  void operator()(uint8_t* memory) const {
    if (lent) {
      lent.reset();
    } else if (size >= kHugePage) {
      munmap(memory, round_up(size, kHugePage));
    } else {
      ::operator delete(memory, std::align_val_t{kAlignment});
    }
  }
};

using Block = std::unique_ptr<uint8_t, Release>;

Block allocate_block(size_t size) {
  if (size < kHugePage) {
    return {static_cast<uint8_t*>(::operator new(size, std::align_val_t{kAlignment})), {size}};
  }
  const size_t mapped = round_up(size, kHugePage);
  void* memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, mapped, MADV_HUGEPAGE);
  return {static_cast<uint8_t*>(memory), {size}};
}

}  // namespace

std::shared_ptr<uint8_t> allocate_buffer(size_t size) {
  if (size >= kAlignment) return allocate_block(size);
  struct alignas(16) Small {
    std::array<uint8_t, kAlignment> bytes;
  };
  const auto small = std::make_shared<Small>();
  return {small, small->bytes.data()};
}

struct BufferPool::Shelf {
  const pid_t process = getpid();
  std::mutex mutex;
  std::vector<Block> blocks;
  size_t bytes = 0;
  std::atomic<size_t> limit = 0;

  void put(Block block) {
    std::vector<Block> dropped;  // Unmapped after the lock is gone.
    const std::scoped_lock lock(mutex);
    if (block) {
      bytes += block.get_deleter().size;
      blocks.push_back(std::move(block));
    }
    while (bytes > limit) {
      bytes -= blocks.front().get_deleter().size;
      dropped.push_back(std::move(blocks.front()));
      blocks.erase(blocks.begin());
    }
  }

  // The newest block that fits well, as it is the likeliest to be in a CPU cache.
  Block take(size_t size) {
    const std::scoped_lock lock(mutex);
    const auto found = std::find_if(blocks.rbegin(), blocks.rend(), [&](const Block& block) {
      return block.get_deleter().size >= size && block.get_deleter().size / 2 <= size;
    });
    if (found == blocks.rend()) return {nullptr, {0}};
    Block block = std::move(*found);
    blocks.erase(std::next(found).base());
    bytes -= block.get_deleter().size;
    return block;
  }
};

BufferPool::BufferPool(size_t spare_limit, Allocator allocator)
    : shelf_(std::make_shared<Shelf>()), allocator_(std::move(allocator)) {
  shelf_->limit = spare_limit;
}
BufferPool::~BufferPool() = default;

void BufferPool::set_spare_limit(size_t bytes) {
  if (shelf_->limit.exchange(bytes) > bytes) shelf_->put({nullptr, {0}});
}

std::shared_ptr<uint8_t> BufferPool::acquire(size_t size) {
  if (size < kMinPooled) return allocate_block(size);
  Block block = shelf_->take(size);
  if (!block && allocator_ && shelf_->process == getpid()) {
    const std::shared_ptr<uint8_t> lent = allocator_(size);
    block = Block(lent.get(), {size, lent});
  }
  if (!block) block = allocate_block(size);
  const Release release = block.get_deleter();
  return {block.release(), [release, home = std::weak_ptr(shelf_)](uint8_t* memory) {
            Block returned(memory, release);
            // A forked process may have inherited the lock while it was held.
            const auto shelf = home.lock();
            if (shelf && shelf->process == getpid()) shelf->put(std::move(returned));
          }};
}

}  // namespace headrace
