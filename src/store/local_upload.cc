#include "store/local_upload.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "base/fail.h"
#include "store/file.h"

namespace headrace {
namespace {

constexpr mode_t kFileMode = 0666;
constexpr mode_t kFolderMode = 0777;

std::string parent_of(const std::string& path) { return std::filesystem::path(path).parent_path(); }

void sync_parent(const std::string& path) {
  const std::string folder = parent_of(path);
  const File file(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some file systems have nothing to sync in a folder, and say EINVAL.
  if (!file || (fsync(file.get()) != 0 && errno != EINVAL)) fail_system("sync", folder);
}

// Removes a name when it ends, but not in a forked process, whose parent still needs it.
class OwnedName {
 public:
  explicit OwnedName(std::string path) : path_(std::move(path)) {}
  OwnedName(const OwnedName&) = delete;
  OwnedName& operator=(const OwnedName&) = delete;
  ~OwnedName() {
    if (process_ == getpid()) unlink(path_.c_str());
  }

  [[nodiscard]] const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
  pid_t process_ = getpid();
};

class FileUpload final : public Store::Upload {
 public:
  FileUpload(std::string path, std::string draft)
      : path_(std::move(path)), draft_(std::move(draft)) {
    unlink(draft_.path());  // One that a crash left may be linked to a finished file.
    file_ = File(::open(draft_.path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kFileMode));
    if (!file_) fail_system("create", path_);
  }

  void write(ByteView bytes) override {
    if (pending_.size() + bytes.size() > kBufferBytes) flush();
    if (bytes.size() >= kBufferBytes) return write_through(bytes);
    pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  }

  bool create() override {
    sync();
    const bool created = link(draft_.path(), path_.c_str()) == 0;
    if (!created && errno != EEXIST) fail_system("link", path_);
    sync_parent(path_);
    return created;
  }

  void replace() override {
    sync();
    if (std::rename(draft_.path(), path_.c_str()) != 0) fail_system("replace", path_);
    sync_parent(path_);
  }

 private:
  static constexpr size_t kBufferBytes = size_t{512} << 10;
  static constexpr off_t kWritebackBytes = off_t{4} << 20;

  void flush() {
    write_through(pending_);
    pending_.clear();
  }

  void write_through(ByteView bytes) {
    while (!bytes.empty()) {
      const ssize_t count = pwrite(file_.get(), bytes.data(), bytes.size(), written_);
      if (count < 0 && errno != EINTR) fail_system("write", path_);
      if (count < 0) continue;
      bytes = bytes.subspan(count);
      written_ += count;
    }
    // The disk works while the caller does, and the last sync has little left to wait for.
    if (const off_t end = written_ / kWritebackBytes * kWritebackBytes; end > started_) {
      sync_file_range(file_.get(), started_, end - started_, SYNC_FILE_RANGE_WRITE);
      started_ = end;
    }
  }

  void sync() {
    flush();
    if (fsync(file_.get()) != 0) fail_system("sync", path_);
  }

  std::string path_;
  OwnedName draft_;
  File file_;
  std::vector<uint8_t> pending_;
  off_t written_ = 0;
  off_t started_ = 0;
};

// The system drops the lock when its holder dies, so no clock is involved.
class FileLease final : public Store::Lease {
 public:
  FileLease(File locked, const std::string& path) : file_(std::move(locked)), name_(path) {}

 private:
  File file_;
  OwnedName name_;  // Removed while the lock is still held.
};

}  // namespace

std::unique_ptr<Store::Upload> upload_file(std::string path, std::string draft) {
  return std::make_unique<FileUpload>(std::move(path), std::move(draft));
}

std::unique_ptr<Store::Lease> try_lease_file(const std::string& path) {
  for (;;) {
    File file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kFileMode));
    if (!file) fail_system("create", path);
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) return nullptr;
      fail_system("lock", path);
    }
    // The holder before may have removed the file between the two calls.
    struct stat locked{};
    struct stat named{};
    if (fstat(file.get(), &locked) != 0) fail_system("lock", path);
    if (stat(path.c_str(), &named) == 0 && named.st_ino == locked.st_ino) {
      return std::make_unique<FileLease>(std::move(file), path);
    }
  }
}

bool make_durable_folder(const std::string& path) {
  int result = mkdir(path.c_str(), kFolderMode);
  if (result != 0 && errno == ENOENT && parent_of(path) != path) {
    make_durable_folder(parent_of(path));
    result = mkdir(path.c_str(), kFolderMode);
  }
  if (result != 0 && errno != EEXIST) fail_system("create", path);
  if (result == 0) sync_parent(path);
  return result == 0;
}

}  // namespace headrace
