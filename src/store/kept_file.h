#pragma once

#include <string>

#include "store/file.h"

namespace headrace {

// While one lives, the file that its thread has last read from a disk stays open. To open and close
// a shard takes longer than to read a small row of it.
class KeptFile {
 public:
  KeptFile() : outer_(std::exchange(current, this)) {}
  KeptFile(const KeptFile&) = delete;
  KeptFile& operator=(const KeptFile&) = delete;
  ~KeptFile() { current = outer_; }

  // The thread's first one, which is this one unless it has others.
  KeptFile& outermost() { return outer_ == nullptr ? *this : outer_->outermost(); }

  // Valid until the next call. If it is empty, errno says why.
  const File& open(const std::string& path) {
    if (file_ && path == path_) return file_;
    file_ = File();
    path_ = path;
    return file_ = open_to_read(path);
  }

 private:
  static inline thread_local KeptFile* current = nullptr;

  KeptFile* outer_;
  std::string path_;
  File file_;
};

}  // namespace headrace
