#include "store/cache_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <chrono>
#include <thread>

#include "base/arithmetic.h"
#include "base/hash.h"
#include "headrace/random.h"

namespace headrace {
namespace {

constexpr uint64_t kDefaultSize = uint64_t{8} << 30;
constexpr uint64_t kMaxSize = uint64_t{64} << 40;
constexpr int64_t kSecond = 1'000'000'000;

// The head is these two, and the table follows it.
struct SizeNote {
  uint64_t size;
  uint64_t check;
};
struct Cursor {
  uint64_t segment;
  uint64_t filled;  // 0 before the first record.
};
constexpr uint64_t kTableStart = sizeof(SizeNote) + sizeof(Cursor);

template <class T>
ByteView bytes_of_one(const T& item) {
  return bytes_of_items(std::span(&item, 1));
}

bool set_lock(const File& file, int16_t type) {
  struct flock range{};
  range.l_type = type;
  // A file system without locks can only lose more records.
  return fcntl(file.get(), F_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

}  // namespace

int64_t CacheFile::wall_time() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

// One for all handles: the system's locks belong to the process, and closing any handle ends them.
std::mutex& CacheFile::mutex() {
  static auto* const shared = new std::mutex;
  return *shared;
}

CacheFile::CacheFile(const CacheOptions& options, int64_t opened)
    : owner_(hash64(bytes_of(options.owner))), opened_(opened) {
  const uint64_t size = open(options);
  unit_ = std::max<uint64_t>(64, std::bit_ceil((size >> 32) + 1));
  // A slot of the index for each KiB; the seek points of a photograph take three.
  const uint64_t index_bytes = size / 128;
  const uint64_t segments = std::clamp<uint64_t>(size >> 25, 32, 4096);
  index_start_ = round_up<uint64_t>(kTableStart + segments * sizeof(Segment), 4096);
  data_start_ = round_up(index_start_ + index_bytes, std::max<uint64_t>(unit_, 4096));
  segment_size_ = (size - data_start_) / segments / unit_ * unit_;
  touched_ = std::vector<std::atomic<int64_t>>(segments);
}

CacheFile::~CacheFile() {
  const ForkSafeLock lock(mutex());
  file_ = File();
}

// Returns the size. A file of another size is replaced, so that those who use it can go on.
uint64_t CacheFile::open(const CacheOptions& options) {
  constexpr int kFlags = O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW;
  const uint64_t wanted = std::min(options.size.value_or(kDefaultSize), kMaxSize);
  const std::filesystem::path path = options.folder / "records-2";
  std::error_code ignored;
  std::filesystem::create_directories(options.folder, ignored);
  const ForkSafeLock lock(mutex());
  for (int tries = 0; tries < 4; ++tries) {
    file_ = File(::open(path.c_str(), O_RDWR | O_CREAT | kFlags, 0600));
    if (!file_) file_ = File(::open(path.c_str(), O_RDONLY | kFlags));
    const bool locked = lock_processes();
    struct stat status{};
    const bool linked = fstat(file_.get(), &status) == 0 && status.st_nlink > 0;
    SizeNote note{wanted, mix(wanted)};
    if (status.st_size == 0) write({bytes_of_one(note)}, 0);
    read(&note, sizeof note, 0);
    const bool fits = note.check == mix(note.size) && note.size >= kMinSize &&
                      note.size <= kMaxSize && (!options.size || note.size == wanted);
    if (locked && linked && !fits) unlink(path.c_str());
    unlock_processes();
    if (linked && fits) return note.size;
  }
  file_ = File();
  return wanted;
}

// A stopped process could hold the lock for ever.
bool CacheFile::lock_processes() {
  if (wall_time() < full_until_) return false;
  for (int tries = 0; tries < 5000; ++tries) {
    if (set_lock(file_, F_WRLCK)) return true;
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  full_until_ = wall_time() + 10 * kSecond;
  return false;
}

void CacheFile::unlock_processes() const { set_lock(file_, F_UNLCK); }

bool CacheFile::read(void* data, size_t size, uint64_t offset) const {
  return pread(file_.get(), data, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

bool CacheFile::write(std::initializer_list<ByteView> parts, uint64_t offset) const {
  std::array<iovec, 3> vectors{};
  size_t count = 0;
  size_t size = 0;
  for (const ByteView part : parts) {
    vectors.at(count++) = {const_cast<uint8_t*>(part.data()), part.size()};  // NOLINT(*-const-cast)
    size += part.size();
  }
  return pwritev(file_.get(), vectors.data(), static_cast<int>(count),
                 static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

uint64_t CacheFile::max_record() const {
  return std::clamp<uint64_t>(segment_size_ / 8, 4096, uint64_t{2} << 20) / unit_ * unit_;
}

// The cache must not take the room that the run's checkpoints need.
bool CacheFile::disk_has_room() const {
  struct statvfs disk{};
  return fstatvfs(file_.get(), &disk) != 0 ||
         disk.f_bavail * disk.f_frsize >=
             segment_size_ + std::min<uint64_t>(disk.f_blocks * disk.f_frsize / 20, 5ULL << 30);
}

std::optional<uint64_t> CacheFile::segment_to_fill() const {
  constexpr int64_t kDay = 86400 * kSecond;
  std::vector<Segment> table(touched_.size());
  read(table.data(), table.size() * sizeof(Segment), kTableStart);
  const int64_t time = wall_time();
  const bool may_grow = disk_has_room();
  std::optional<uint64_t> oldest;
  for (uint64_t i = 0; i < table.size(); ++i) {
    const auto [owner, used] = table[i];
    const bool free =
        used == 0 ? may_grow
                  : used < time - kDay || used > time + kDay || (owner != owner_ && used < opened_);
    if (free && (!oldest || used < table[*oldest].used)) oldest = i;
  }
  return oldest;
}

std::optional<uint64_t> CacheFile::claim(uint64_t size) {
  std::optional<uint64_t> offset;
  locked([&] {
    Cursor cursor{};
    read(&cursor, sizeof cursor, sizeof(SizeNote));
    if (cursor.segment >= touched_.size() || cursor.filled == 0 || cursor.filled % unit_ != 0 ||
        cursor.filled > segment_size_ - size) {
      const std::optional<uint64_t> segment = segment_to_fill();
      if (!segment) {
        full_until_ = wall_time() + 10 * kSecond;
        return;
      }
      cursor = {*segment, 0};
      touched_[*segment] = 0;
    }
    const uint64_t start = data_start_ + cursor.segment * segment_size_ + cursor.filled;
    cursor.filled += size;
    if (!write({bytes_of_one(cursor)}, sizeof(SizeNote))) return;
    touch(start);
    offset = start;
  });
  return offset;
}

void CacheFile::touch(uint64_t offset) {
  const uint64_t index = (offset - data_start_) / segment_size_;
  const Segment segment{owner_, wall_time()};
  if (index >= touched_.size() || segment.used - touched_[index] < kSecond) return;
  touched_[index] = segment.used;
  write({bytes_of_one(segment)}, kTableStart + index * sizeof segment);
}

}  // namespace headrace
