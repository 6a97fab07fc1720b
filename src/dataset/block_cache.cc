#include "dataset/block_cache.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace headrace {
namespace {

constexpr size_t kEntryBytes = 128;  // What keeping a block costs beyond its bytes.
constexpr int kMaxPassedOver = 16;

// Readers lock one stripe. Writers first lock the queue, which is shared, since blocks may be
// large.
struct BlockCache {
  struct alignas(64) Stripe {
    std::mutex mutex;
    std::unordered_map<uint64_t, std::shared_ptr<const void>> blocks;
  };

  Stripe& stripe(uint64_t key) { return stripes[key % stripes.size()]; }

  std::array<Stripe, 16> stripes;
  std::mutex mutex;
  std::deque<std::pair<uint64_t, size_t>> queue;  // Keys and bytes, the oldest first.
  size_t bytes = 0;
  size_t largest = 0;
};

// Never destroyed, since threads may outlive the statics.
BlockCache& block_cache() {
  static auto* const cache = [] {
    const auto lock = [] {
      block_cache().mutex.lock();
      for (BlockCache::Stripe& stripe : block_cache().stripes) stripe.mutex.lock();
    };
    const auto unlock = [] {
      for (BlockCache::Stripe& stripe : block_cache().stripes) stripe.mutex.unlock();
      block_cache().mutex.unlock();
    };
    auto* made = new BlockCache;
    pthread_atfork(lock, unlock, unlock);
    return made;
  }();
  return *cache;
}

}  // namespace

std::shared_ptr<const void> find_block(uint64_t key) {
  BlockCache::Stripe& stripe = block_cache().stripe(key);
  const std::scoped_lock lock(stripe.mutex);
  const auto found = stripe.blocks.find(key);
  return found == stripe.blocks.end() ? nullptr : found->second;
}

void keep_block(uint64_t key, std::shared_ptr<const void> block, size_t bytes) {
  BlockCache& cache = block_cache();
  std::vector<std::shared_ptr<const void>> dropped;  // After the locks, since it may call the host.
  const std::scoped_lock lock(cache.mutex);
  bytes += kEntryBytes;
  // There is always room for a few of the largest, so that the columns of one group stay together.
  cache.largest = std::max(cache.largest, bytes);
  for (int held = 0;
       cache.bytes + bytes > std::max(kBlockCacheBytes, 3 * cache.largest) && held < kMaxPassedOver;
       cache.queue.pop_front()) {
    const auto [oldest, size] = cache.queue.front();
    BlockCache::Stripe& stripe = cache.stripe(oldest);
    const std::scoped_lock stripe_lock(stripe.mutex);
    if (stripe.blocks[oldest].use_count() > 1) {
      cache.queue.emplace_back(oldest, size);
      ++held;
    } else {
      dropped.push_back(std::move(stripe.blocks.extract(oldest).mapped()));
      cache.bytes -= size;
    }
  }
  BlockCache::Stripe& stripe = cache.stripe(key);
  const std::scoped_lock stripe_lock(stripe.mutex);
  const auto [entry, added] = stripe.blocks.try_emplace(key);
  if (!added) return;
  entry->second = std::move(block);
  cache.queue.emplace_back(key, bytes);
  cache.bytes += bytes;
}

void drop_blocks(uint64_t first_key, uint64_t count) {
  BlockCache& cache = block_cache();
  std::vector<std::shared_ptr<const void>> dropped;  // After the locks.
  const std::scoped_lock lock(cache.mutex);
  std::erase_if(cache.queue, [&](const auto& entry) {
    if (entry.first - first_key >= count) return false;
    BlockCache::Stripe& stripe = cache.stripe(entry.first);
    const std::scoped_lock stripe_lock(stripe.mutex);
    dropped.push_back(std::move(stripe.blocks.extract(entry.first).mapped()));
    cache.bytes -= entry.second;
    return true;
  });
}

uint64_t reserve_block_keys(uint64_t count) {
  static std::atomic<uint64_t> next = 0;
  return next.fetch_add(count);
}

}  // namespace headrace
