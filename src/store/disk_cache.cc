// The cache is one sparse file: a counter, a hash index, and a ring of records.
//
// A record carries its key and a checksum, and nothing else is trusted. So writers need not agree
// on anything: a race, a crash or damage can only lose records. When the ring is full, new records
// replace the oldest. The file is read with pread, since a mapping on NFS can raise SIGBUS.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/arithmetic.h"
#include "base/hash.h"
#include "headrace/cache.h"
#include "store/file.h"

namespace headrace {
namespace {

constexpr uint64_t kUnit = 64;  // Of the ring's offsets and sizes.
constexpr uint64_t kIndexStart = 4096;
constexpr uint64_t kMinSize = uint64_t{256} << 10;
constexpr uint64_t kMaxSize = kUnit << 32;
// A writer claims this much of the ring at a time.
constexpr uint64_t kClaim = uint64_t{32} << 10;

struct Slot {
  uint32_t offset;
  uint16_t size;  // 0 for a free slot.
  uint16_t tag;
};
using Bucket = std::array<Slot, 16>;

struct RecordHead {
  uint64_t checksum;  // Of all that follows it.
  Hash128 key;
  uint64_t size;
};

uint64_t checksum_of(const uint8_t* record, size_t value_size) {
  return hash64({record + sizeof(uint64_t), sizeof(RecordHead) - sizeof(uint64_t) + value_size});
}

class DiskCache final : public Cache {
 public:
  explicit DiskCache(const CacheOptions& options)
      : folder_(options.folder),
        size_(std::min(options.size, kMaxSize)),
        // A slot for each KiB of the ring; the points of a typical photograph take three.
        buckets_(size_ / (1024 * Bucket().size())),
        ring_start_(round_up<uint64_t>(kIndexStart + buckets_ * sizeof(Bucket), 4096)),
        ring_size_((size_ - ring_start_) / kUnit * kUnit) {}

  ByteView get(const Hash128& key, Scratch<uint8_t>& storage) override {
    if (!opened_) open();
    for (const Slot& slot : read_bucket(key)) {
      if (slot.size == 0 || slot.tag != tag_of(key)) continue;
      const size_t size = slot.size * kUnit;
      uint8_t* record = storage.reset(size);
      if (!read(record, size, ring_start_ + slot.offset * kUnit)) continue;
      RecordHead head{};
      std::memcpy(&head, record, sizeof head);
      if (head.key == key && head.size <= size - sizeof head &&
          head.checksum == checksum_of(record, head.size)) {
        return {record + sizeof head, head.size};
      }
    }
    return {};
  }

  void put(const Hash128& key, ByteView value) override {
    if (!opened_) open();
    const uint64_t size = round_up(sizeof(RecordHead) + value.size(), kUnit);
    if (!writable_ || size / kUnit > UINT16_MAX || size > ring_size_ / 4) return;
    if (next_ + size > end_) claim(size);

    record_.assign(size, 0);
    RecordHead head{0, key, value.size()};
    std::memcpy(record_.data(), &head, sizeof head);
    std::ranges::copy(value, &record_[sizeof head]);
    head.checksum = checksum_of(record_.data(), value.size());
    std::memcpy(record_.data(), &head, sizeof head);
    if (!write(record_.data(), size, ring_start_ + next_)) return;

    const Bucket bucket = read_bucket(key);
    size_t index =
        std::ranges::find_if(
            bucket, [&](const Slot& slot) { return slot.size == 0 || slot.tag == tag_of(key); }) -
        bucket.begin();
    if (index == bucket.size()) index = ((key.high >> 16) + next_ / kUnit) % bucket.size();
    const Slot slot{static_cast<uint32_t>(next_ / kUnit), static_cast<uint16_t>(size / kUnit),
                    tag_of(key)};
    write(&slot, sizeof slot, bucket_offset(key) + index * sizeof slot);
    next_ += size;
  }

 private:
  static uint16_t tag_of(const Hash128& key) { return static_cast<uint16_t>(key.high); }

  void open() {
    opened_ = true;
    std::error_code ignored;
    std::filesystem::create_directories(folder_, ignored);
    const std::filesystem::path path = folder_ / "records-1";
    constexpr int kFlags = O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW;
    file_ = File(::open(path.c_str(), O_RDWR | O_CREAT | kFlags, 0600));
    writable_ = static_cast<bool>(file_);
    if (!file_) file_ = File(::open(path.c_str(), O_RDONLY | kFlags));
    struct stat status{};
    if (writable_ && fstat(file_.get(), &status) == 0 &&
        static_cast<uint64_t>(status.st_size) > size_) {
      writable_ = ftruncate(file_.get(), static_cast<off_t>(size_)) == 0;
    }
  }

  bool read(void* data, size_t size, uint64_t offset) const {
    return pread(file_.get(), data, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
  }
  bool write(const void* data, size_t size, uint64_t offset) const {
    return pwrite(file_.get(), data, size, static_cast<off_t>(offset)) ==
           static_cast<ssize_t>(size);
  }

  [[nodiscard]] uint64_t bucket_offset(const Hash128& key) const {
    return kIndexStart + key.low % buckets_ * sizeof(Bucket);
  }
  [[nodiscard]] Bucket read_bucket(const Hash128& key) const {
    Bucket bucket{};
    read(bucket.data(), sizeof bucket, bucket_offset(key));
    return bucket;
  }

  // A stopped process could hold the lock for ever, so it is only tried.
  void claim(uint64_t size) {
    for (int tries = 0; tries < 100 && flock(file_.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    }
    uint64_t head = 0;
    read(&head, sizeof head, 0);
    const uint64_t length = round_up(kClaim, size);
    const bool fits = head % kUnit == 0 && head <= ring_size_ - length;
    next_ = fits ? head : 0;
    end_ = next_ + length;
    write(&end_, sizeof end_, 0);
    flock(file_.get(), LOCK_UN);
  }

  std::filesystem::path folder_;
  uint64_t size_;
  uint64_t buckets_;
  uint64_t ring_start_;
  uint64_t ring_size_;
  File file_;
  bool opened_ = false;
  bool writable_ = false;
  uint64_t next_ = 0;  // What is left of this writer's claim.
  uint64_t end_ = 0;
  std::vector<uint8_t> record_;
};

std::filesystem::path path_in_variable(const char* name) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr ? text : "";
}

}  // namespace

std::filesystem::path default_cache_folder() {
  if (auto folder = path_in_variable("HEADRACE_CACHE"); !folder.empty()) return folder;
  if (auto folder = path_in_variable("XDG_CACHE_HOME"); !folder.empty()) return folder / "headrace";
  const auto home = path_in_variable("HOME");
  return home.empty() ? home : home / ".cache" / "headrace";
}

std::unique_ptr<Cache> open_disk_cache(const CacheOptions& options) {
  if (options.folder.empty() || options.size < kMinSize) return nullptr;
  return std::make_unique<DiskCache>(options);
}

}  // namespace headrace
