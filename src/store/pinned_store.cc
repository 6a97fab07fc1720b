#include "store/pinned_store.h"

#include <algorithm>
#include <random>
#include <unordered_map>

#include "base/forking.h"
#include "base/hash.h"
#include "base/waiting.h"
#include "headrace/random.h"

namespace headrace {
namespace {

class PinnedStore final : public Store {
 public:
  PinnedStore(std::shared_ptr<const Store> store, std::unique_ptr<Cache> cache)
      : store_(std::move(store)), cache_(std::move(cache)) {
    std::random_device device;
    salt_ = make_key({device(), device()});
  }

  [[nodiscard]] bool remote() const override { return store_->remote(); }
  [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
    return store_->kind_of(path);
  }
  [[nodiscard]] Listing list(const std::string& folder) const override {
    return store_->list(folder);
  }

  [[nodiscard]] Status status(const std::string& path) const override {
    if (const std::optional<Status> known = seen(path)) return *known;
    const Turn turn(this, hash64(bytes_of(path)));
    if (const std::optional<Status> known = seen(path)) return *known;
    const Status found = store_->status(path);
    const ForkSafeLock lock(mutex_);
    return seen_[path] = found;
  }

  ByteView read(const Extent& extent, Scratch<uint8_t>& out) const override {
    if (const std::optional<ByteView> bytes = read_first(extent, out)) return *bytes;
    Extent wanted = extent;
    const Hash128 key = pin(wanted);
    if (const ByteView kept = cache_ ? cache_->get(key, out) : ByteView(); !kept.empty()) {
      return kept;
    }
    const ByteView bytes = store_->read(wanted, out);
    if (cache_) cache_->put(key, bytes);
    return bytes;
  }

  void read_many(std::span<const Extent> extents, const Delivery& deliver) const override {
    Scratch<uint8_t> room;
    if (extents.size() == 1) return deliver(0, read(extents[0], room));
    std::vector<Extent> missing;
    std::vector<std::pair<size_t, Hash128>> places;
    for (size_t i = 0; i < extents.size(); ++i) {
      const Hash128 key = pin(missing.emplace_back(extents[i]));
      if (const ByteView kept = cache_ ? cache_->get(key, room) : ByteView(); !kept.empty()) {
        deliver(i, kept);
        missing.pop_back();
      } else {
        places.emplace_back(i, key);
      }
    }
    store_->read_many(missing, [&](size_t i, ByteView bytes) {
      deliver(places[i].first, bytes);
      if (cache_) cache_->put(places[i].second, bytes);
    });
  }

 private:
  [[nodiscard]] std::optional<Status> seen(const std::string& path) const {
    const ForkSafeLock lock(mutex_);
    const auto found = seen_.find(path);
    return found == seen_.end() ? std::nullopt : std::optional(found->second);
  }

  // Of an object that the cache has never held, a read can tell the version, which saves a request.
  std::optional<ByteView> read_first(const Extent& extent, Scratch<uint8_t>& out) const {
    if (extent.stamp != 0 || extent.size == 0 || seen(extent.path)) return std::nullopt;
    const Turn turn(this, hash64(bytes_of(extent.path)));
    const Hash128 mark = hash128(bytes_of(extent.path), 0);
    if (seen(extent.path) || (cache_ && !cache_->get(mark, out).empty())) return std::nullopt;
    Status version;
    const ByteView bytes = store_->read_newest(extent, out, version);
    {
      const ForkSafeLock lock(mutex_);
      seen_[extent.path] = version;
    }
    if (cache_) {
      Extent wanted = extent;
      cache_->put(pin(wanted), bytes);
      cache_->put(mark, bytes_of("held"));
    }
    return bytes;
  }

  // Names the version in the extent, and returns its key in the cache.
  [[nodiscard]] Hash128 pin(Extent& extent) const {
    const Status version = extent.stamp == 0 ? status(extent.path) : Status{0, extent.stamp};
    extent.stamp = version.stamp;
    return hash128(bytes_of(extent.path), make_key({version.stamp, version.lasting ? 0 : salt_,
                                                    extent.offset, extent.size}));
  }

  std::shared_ptr<const Store> store_;
  std::unique_ptr<Cache> cache_;
  uint64_t salt_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, Status> seen_;
};

}  // namespace

std::shared_ptr<const Store> pinned(std::shared_ptr<const Store> store,
                                    std::unique_ptr<Cache> cache) {
  return std::make_shared<PinnedStore>(std::move(store), std::move(cache));
}

}  // namespace headrace
