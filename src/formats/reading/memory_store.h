#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/fail.h"
#include "headrace/input.h"

namespace headrace {

// A store of one file.
class MemoryStore final : public Store {
 public:
  MemoryStore(std::string path, std::vector<uint8_t> bytes)
      : path_(std::move(path)), bytes_(std::move(bytes)) {}

  ByteView read(const Extent& extent, Scratch<uint8_t>& out) const override {
    const uint64_t total = status(extent.path).size;
    const ByteView rest = ByteView(bytes_).subspan(std::min(extent.offset, total));
    const uint64_t size = extent.size == Extent::kToEnd ? rest.size() : extent.size;
    if (size > rest.size()) fail_data("{} ends early, at byte {}", path_, total);
    std::ranges::copy(rest.first(size), out.reset(size));
    return out.span();
  }
  [[nodiscard]] EntryKind kind_of(const std::string& path) const override {
    return path == path_ ? EntryKind::kFile : EntryKind::kNone;
  }
  [[nodiscard]] Listing list(const std::string& /*folder*/) const override { return {}; }
  [[nodiscard]] Status status(const std::string& path) const override {
    if (path != path_) fail(ErrorKind::kNotFound, "no such file: {}", path);
    return {bytes_.size(), 1, false};
  }

 private:
  std::string path_;
  std::vector<uint8_t> bytes_;
};

inline InputFile memory_file(const std::string& path, std::vector<uint8_t> bytes) {
  const auto store = std::make_shared<const MemoryStore>(path, std::move(bytes));
  return {Location(store, path), path, store->status(path)};
}

}  // namespace headrace
