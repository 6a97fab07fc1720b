#include "formats/native/page_cache.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace headrace::native {
namespace {

constexpr size_t kStripes = 16;
constexpr size_t kStripeBytes = (size_t{256} << 20) / kStripes;
constexpr size_t kEntryBytes = 128;  // What keeping a page costs beyond its bytes.
constexpr int kMaxPassedOver = 16;

struct alignas(64) Stripe {
  std::mutex mutex;
  std::unordered_map<uint64_t, std::shared_ptr<const Bytes>> pages;
  std::deque<uint64_t> keys;  // The oldest first.
  size_t bytes = 0;
};

// Never destroyed, since threads may outlive the statics.
std::array<Stripe, kStripes>& stripes() {
  static auto* const all = [] {
    const auto lock = [] {
      for (Stripe& stripe : stripes()) stripe.mutex.lock();
    };
    const auto unlock = [] {
      for (Stripe& stripe : stripes()) stripe.mutex.unlock();
    };
    auto* made = new std::array<Stripe, kStripes>;
    pthread_atfork(lock, unlock, unlock);
    return made;
  }();
  return *all;
}

}  // namespace

std::shared_ptr<const Bytes> find_page(uint64_t key) {
  Stripe& stripe = stripes()[key % kStripes];
  const std::scoped_lock lock(stripe.mutex);
  const auto found = stripe.pages.find(key);
  return found == stripe.pages.end() ? nullptr : found->second;
}

void keep_page(uint64_t key, std::shared_ptr<const Bytes> page) {
  Stripe& stripe = stripes()[key % kStripes];
  const size_t bytes = page->size() + kEntryBytes;
  const std::scoped_lock lock(stripe.mutex);
  if (!stripe.pages.emplace(key, std::move(page)).second) return;
  stripe.keys.push_back(key);
  stripe.bytes += bytes;
  for (int held = 0; stripe.bytes > kStripeBytes && held < kMaxPassedOver;
       stripe.keys.pop_front()) {
    const auto oldest = stripe.pages.find(stripe.keys.front());
    if (oldest->second.use_count() > 1) {
      stripe.keys.push_back(oldest->first);
      ++held;
    } else {
      stripe.bytes -= oldest->second->size() + kEntryBytes;
      stripe.pages.erase(oldest);
    }
  }
}

uint64_t reserve_page_keys(uint64_t count) {
  static std::atomic<uint64_t> next = 0;
  return next.fetch_add(count);
}

}  // namespace headrace::native
