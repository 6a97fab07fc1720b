#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "base/forking.h"
#include "headrace/cache.h"
#include "store/file.h"

namespace headrace {

// The one sparse file of a disk cache: a head, a table of segments, room for an index, and the
// segments, which are filled one at a time and given up whole. It is read with pread, since a
// mapping on NFS can raise SIGBUS. Nothing in it is trusted, and nothing here fails.
class CacheFile {
 public:
  static constexpr uint64_t kMinSize = uint64_t{256} << 10;

  // `opened` is when the handle was made; see `wall_time`.
  CacheFile(const CacheOptions& options, int64_t opened);
  CacheFile(const CacheFile&) = delete;
  CacheFile& operator=(const CacheFile&) = delete;
  ~CacheFile();

  // Nanoseconds since 1970.
  static int64_t wall_time();

  bool read(void* data, size_t size, uint64_t offset) const;
  bool write(std::initializer_list<ByteView> parts, uint64_t offset) const;

  // Of records' offsets and sizes.
  [[nodiscard]] uint64_t unit() const { return unit_; }
  [[nodiscard]] uint64_t max_record() const;
  [[nodiscard]] uint64_t index_start() const { return index_start_; }
  [[nodiscard]] uint64_t index_size() const { return data_start_ - index_start_; }

  // Runs `change` while no other thread or process does, unless that cannot be soon.
  template <class Change>
  void locked(const Change& change) {
    const ForkSafeLock threads(mutex());
    if (!lock_processes()) return;
    change();
    unlock_processes();
  }

  // The offset of room for a record, if there is any.
  std::optional<uint64_t> claim(uint64_t size);
  // Notes that the record at an offset has been of use.
  void touch(uint64_t offset);

 private:
  struct Segment {
    uint64_t owner;
    int64_t used;  // 0 if it never was.
  };

  static std::mutex& mutex();
  bool lock_processes();
  void unlock_processes() const;
  uint64_t open(const CacheOptions& options);
  [[nodiscard]] std::optional<uint64_t> segment_to_fill() const;
  [[nodiscard]] bool disk_has_room() const;

  const uint64_t owner_;
  const int64_t opened_;
  File file_;
  uint64_t unit_;
  uint64_t segment_size_;
  uint64_t index_start_;
  uint64_t data_start_;
  std::vector<std::atomic<int64_t>> touched_;  // When this handle last said so, for each segment.
  std::atomic<int64_t> full_until_ = 0;        // Until then, no room is looked for.
};

}  // namespace headrace
