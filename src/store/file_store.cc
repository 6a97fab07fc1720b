#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "base/fail.h"
#include "headrace/random.h"
#include "headrace/store.h"
#include "store/kept_file.h"
#include "store/local_upload.h"

namespace headrace {
namespace {

// The high half also follows the time of change, which no program can set back. A read compares
// only the low half, since a new link or a new mode changes that time too.
uint64_t stamp_of_file(const struct stat& status) {
  const auto key = [&](const timespec& time) {
    return make_key({status.st_ino, static_cast<uint64_t>(status.st_size),
                     static_cast<uint64_t>(time.tv_sec), static_cast<uint64_t>(time.tv_nsec)});
  };
  return key(status.st_ctim) << 32 | static_cast<uint32_t>(key(status.st_mtim)) | 1;
}

void read_extent(const Extent& extent, Scratch<uint8_t>& out) {
  KeptFile kept;
  const File& file = kept.outermost().open(extent.path);
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) fail_system("open", extent.path);
  if (!S_ISREG(status.st_mode)) fail_data("not a regular file");
  if (extent.stamp != 0 && static_cast<uint32_t>(extent.stamp ^ stamp_of_file(status)) != 0) {
    throw StoreError(
        ErrorKind::kIo,
        fmt::format("cannot read {}: it has changed since it was opened; open the data set again",
                    extent.path));
  }
  const auto file_size = static_cast<uint64_t>(status.st_size);
  const uint64_t rest = file_size - std::min(extent.offset, file_size);
  const uint64_t size = extent.size == Extent::kToEnd ? rest : extent.size;
  if (size > rest) fail_data("{} ends early, at byte {}", extent.path, file_size);
  if (size > kMaxReadSize) fail_data("{} bytes are over the limit of {}", size, kMaxReadSize);

  uint8_t* data = out.reset(size);
  for (uint64_t done = 0; done < size;) {
    const ssize_t count =
        pread(file.get(), data + done, size - done, static_cast<off_t>(extent.offset + done));
    if (count == 0) fail_data("{} ends early, before byte {}", extent.path, extent.offset + size);
    if (count < 0 && errno != EINTR) fail_system("read", extent.path);
    if (count > 0) done += count;
  }
}

class FileStore final : public Store {
 public:
  ByteView read(const Extent& extent, Scratch<uint8_t>& out) const override {
    read_extent(extent, out);
    return out.span();
  }

  void expect(const Extent& extent) const override {
    if (const File file = open_to_read(extent.path)) {
      posix_fadvise(file.get(), static_cast<off_t>(extent.offset),
                    static_cast<off_t>(extent.size == Extent::kToEnd ? 0 : extent.size),
                    POSIX_FADV_WILLNEED);
    }
  }

  [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) {
      return S_ISDIR(status.st_mode) ? EntryKind::kFolder : EntryKind::kFile;
    }
    if (errno != ENOENT && errno != ENOTDIR) fail_system("open", path);
    return EntryKind::kNone;
  }

  [[nodiscard]] Listing list(const std::string& folder) const override {
    struct Close {
      void operator()(DIR* stream) const { closedir(stream); }
    };
    const std::unique_ptr<DIR, Close> stream(opendir(folder.c_str()));
    struct stat status{};
    if (!stream || fstat(dirfd(stream.get()), &status) != 0) fail_system("list", folder);
    Listing listing;
    listing.identity = fmt::format("{}:{}", status.st_dev, status.st_ino);
    for (;;) {
      errno = 0;
      const dirent* entry = readdir(stream.get());  // NOLINT(concurrency-mt-unsafe)
      if (entry == nullptr && errno != 0) fail_system("list", folder);
      if (entry == nullptr) return listing;
      const std::string_view name = &entry->d_name[0];
      if (name == "." || name == "..") continue;
      bool is_folder = entry->d_type == DT_DIR;
      // A broken link counts as a file, so that it fails by name when it is read.
      if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) {
        is_folder = fstatat(dirfd(stream.get()), &entry->d_name[0], &status, 0) == 0 &&
                    S_ISDIR(status.st_mode);
      }
      if (is_folder) {
        listing.folders.emplace_back(name);
      } else {
        listing.files.push_back({std::string(name)});
      }
    }
  }

  [[nodiscard]] Status status(const std::string& path) const override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) fail_system("open", path);
    return {static_cast<uint64_t>(status.st_size), stamp_of_file(status)};
  }

  [[nodiscard]] std::unique_ptr<Upload> upload(const std::string& path,
                                               const std::string& draft) const override {
    return upload_file(path, draft);
  }

  [[nodiscard]] std::unique_ptr<Lease> try_lease(const std::string& path) const override {
    return try_lease_file(path);
  }

  bool make_folder(const std::string& path) const override { return make_durable_folder(path); }

  std::optional<uint64_t> remove(const std::string& path) const override {
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0 && std::remove(path.c_str()) == 0) return status.st_size;
    if (errno != ENOENT) fail_system("remove", path);
    return std::nullopt;
  }
};

}  // namespace

std::shared_ptr<const Store> file_store() {
  static const auto store = std::make_shared<const FileStore>();
  return store;
}

}  // namespace headrace
