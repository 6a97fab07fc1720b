#include "formats/native/catalog.h"

#include <algorithm>
#include <charconv>

namespace headrace::native {
namespace {

std::string manifest_name(int64_t version) { return fmt::format("{:010}.manifest", version); }

}  // namespace

Catalog::Catalog(const std::string& path) : store_(file_store()), root_(absolute_path(path)) {
  while (root_.size() > 1 && root_.ends_with('/')) root_.pop_back();
}

std::string Catalog::version_folder() const { return fmt::format("{}/{}", root_, kVersionFolder); }
std::string Catalog::shard_folder() const { return fmt::format("{}/{}", root_, kShardFolder); }

std::string Catalog::manifest_path(int64_t version) const {
  return fmt::format("{}/{}", version_folder(), manifest_name(version));
}

std::string Catalog::lease_path(std::string_view writer) const {
  return fmt::format("{}/{}{}", version_folder(), writer, kLeaseSuffix);
}

std::string Catalog::shard_path(std::string_view name) const {
  return fmt::format("{}/{}.shard", shard_folder(), name);
}

bool Catalog::exists() const {
  return store_->kind_of(version_folder()) == Store::EntryKind::kFolder;
}

int64_t Catalog::newest_version() const {
  int64_t newest = 0;
  if (!exists()) return newest;
  for (const std::string& name : store_->list(version_folder()).files) {
    int64_t version = 0;
    std::from_chars(name.data(), name.data() + name.size(), version);
    if (version > newest && name == manifest_name(version)) newest = version;
  }
  return newest;
}

Manifest Catalog::read(int64_t version) const {
  const std::string path = manifest_path(version);
  Scratch<uint8_t> bytes;
  Manifest manifest = decode_manifest(store_->read_now({path}, bytes), path);
  if (manifest.commit.version != version) fail_damaged(path, "it is that of another version");
  return manifest;
}

Manifest Catalog::open(std::optional<int64_t> version) const {
  for (int64_t tried = 0;;) {
    const int64_t newest = newest_version();
    if (newest == 0) {
      fail(ErrorKind::kNotFound, "{} {}", root_,
           exists() ? "has no version yet: its writer is still running, or was cut off"
                    : "is not a native data set; convert makes one");
    }
    const int64_t wanted = version.value_or(newest);
    if (wanted < 1 || wanted > newest) {
      fail(ErrorKind::kNotFound, "{} has no version {}; its versions are 1 to {}", root_, wanted,
           newest);
    }
    Manifest manifest = read(wanted);
    if (!manifest.commit.dropped) return manifest;
    // Since the listing, a commit and then a gc may have made the newest version an old one.
    if (std::exchange(tried, wanted) == wanted) {
      fail(ErrorKind::kNotFound, "version {} of {} was dropped by gc", wanted, root_);
    }
  }
}

}  // namespace headrace::native
