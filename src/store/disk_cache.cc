// Records in a CacheFile, found through a hash index. A record carries its key and a checksum, and
// nothing else is trusted, so a race, a crash or damage can only lose records.

#include <algorithm>
#include <array>
#include <cstring>

#include "base/arithmetic.h"
#include "base/environment.h"
#include "base/hash.h"
#include "headrace/random.h"
#include "headrace/store.h"
#include "store/cache_file.h"

namespace headrace {
namespace {

struct Slot {
  uint32_t offset;  // Both in the file's units.
  uint16_t size;    // 0 for a free slot.
  uint16_t tag;
};
using SlotBucket = std::array<Slot, 32>;

// A large value is cut into several records.
struct RecordHead {
  uint64_t checksum;
  Hash128 key;
  uint32_t size;
  uint32_t value_size;

  [[nodiscard]] uint64_t checksum_with(ByteView part) const {
    return hash64(part, make_key({key.low, key.high, value_size}));
  }
};

Hash128 key_of_part(const Hash128& key, uint64_t start) {
  return {key.low + mix(start), key.high + mix(mix(start))};
}

class DiskCache final : public Cache {
 public:
  explicit DiskCache(CacheOptions options) : options_(std::move(options)) {}
  DiskCache(const DiskCache&) = delete;
  DiskCache& operator=(const DiskCache&) = delete;
  ~DiskCache() override { delete file_.load(); }

  ByteView get(const Hash128& key, Scratch<uint8_t>& storage) override {
    RecordHead head{};
    ByteView part = get_record(key, storage, head);
    const size_t size = head.value_size;
    if (part.empty() || part.size() >= size) return part;
    Scratch<uint8_t> whole;
    whole.reset(size);
    for (size_t start = 0;;) {
      std::ranges::copy(part, whole.data() + start);
      start += part.size();
      if (start == size) break;
      part = get_record(key_of_part(key, start), storage, head);
      if (part.empty() || part.size() > size - start) return {};
    }
    storage = std::move(whole);
    return storage.span();
  }

  void put(const Hash128& key, ByteView value) override {
    if (value.size() > kMaxReadSize) return;
    const size_t most = file().max_record() - sizeof(RecordHead);
    for (size_t start = 0; start < value.size(); start += most) {
      const ByteView part = value.subspan(start, std::min(most, value.size() - start));
      if (!put_record(key_of_part(key, start), part, value.size())) return;
    }
  }

 private:
  static uint16_t tag_of(const Hash128& key) { return static_cast<uint16_t>(key.high); }

  // Opened at first use, so that a loader without JPEGs makes no file.
  CacheFile& file() {
    CacheFile* known = file_.load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto made = std::make_unique<CacheFile>(options_, opened_);
    return file_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  ByteView get_record(const Hash128& key, Scratch<uint8_t>& storage, RecordHead& head) {
    CacheFile& file = this->file();
    for (const Slot& slot : read_bucket(key)) {
      const size_t size = slot.size * file.unit();
      if (size == 0 || size > file.max_record() || slot.tag != tag_of(key)) continue;
      uint8_t* record = storage.reset(size);
      if (!file.read(record, size, slot.offset * file.unit())) continue;
      std::memcpy(&head, record, sizeof head);
      if (head.key != key || head.size > size - sizeof head) continue;
      const ByteView part(record + sizeof head, head.size);
      if (head.checksum != head.checksum_with(part)) continue;
      file.touch(slot.offset * file.unit());
      return part;
    }
    return {};
  }

  bool put_record(const Hash128& key, ByteView part, size_t value_size) {
    CacheFile& file = this->file();
    const uint64_t size = round_up(sizeof(RecordHead) + part.size(), file.unit());
    const std::optional<uint64_t> offset = file.claim(size);
    if (!offset) return false;
    RecordHead head{0, key, static_cast<uint32_t>(part.size()), static_cast<uint32_t>(value_size)};
    head.checksum = head.checksum_with(part);
    const std::vector<uint8_t> padding(size - sizeof head - part.size());
    if (!file.write({bytes_of_items(std::span(&head, 1)), part, padding}, *offset)) return false;

    const Slot slot{static_cast<uint32_t>(*offset / file.unit()),
                    static_cast<uint16_t>(size / file.unit()), tag_of(key)};
    file.locked([&] {
      file.write({bytes_of_items(std::span(&slot, 1))},
                 bucket_offset(key) + slot_for(key) * sizeof slot);
    });
    return true;
  }

  // A free one, or else one whose record is gone, or else any.
  size_t slot_for(const Hash128& key) {
    const SlotBucket bucket = read_bucket(key);
    auto found = std::ranges::find(bucket, 0, &Slot::size);
    if (found != bucket.end()) return found - bucket.begin();
    found = std::ranges::find_if(bucket, [&](const Slot& slot) {
      RecordHead head{};
      return !file().read(&head, sizeof head, slot.offset * file().unit()) || head.key == key ||
             tag_of(head.key) != slot.tag || bucket_offset(head.key) != bucket_offset(key);
    });
    return found != bucket.end() ? found - bucket.begin() : mix(key.high) % bucket.size();
  }

  uint64_t bucket_offset(const Hash128& key) {
    return file().index_start() +
           key.low % (file().index_size() / sizeof(SlotBucket)) * sizeof(SlotBucket);
  }

  SlotBucket read_bucket(const Hash128& key) {
    SlotBucket bucket{};
    file().read(bucket.data(), sizeof bucket, bucket_offset(key));
    return bucket;
  }

  const CacheOptions options_;
  const int64_t opened_ = CacheFile::wall_time();
  std::atomic<CacheFile*> file_ = nullptr;
};

}  // namespace

std::filesystem::path default_cache_folder() {
  using Path = std::filesystem::path;
  if (Path folder = variable({"HEADRACE_CACHE"}); !folder.empty()) return folder;
  if (const Path folder = variable({"XDG_CACHE_HOME"}); !folder.empty()) return folder / "headrace";
  const Path home = variable({"HOME"});
  return home.empty() ? home : home / ".cache" / "headrace";
}

std::unique_ptr<Cache> open_disk_cache(const CacheOptions& options) {
  if (options.folder.empty() || (options.size && *options.size < CacheFile::kMinSize)) {
    return nullptr;
  }
  return std::make_unique<DiskCache>(options);
}

}  // namespace headrace
