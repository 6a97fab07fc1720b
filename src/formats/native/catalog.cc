#include "formats/native/catalog.h"

#include <algorithm>
#include <charconv>

namespace headrace::native {
namespace {

std::string manifest_name(int64_t version) { return fmt::format("{:010}.manifest", version); }

}  // namespace

Catalog::Catalog(const Location& location, bool pinned)
    : store_(location.store()),
      shard_store_(pinned ? location.pinned_store() : store_),
      root_(location.path()) {}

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

// Web servers and public buckets may give objects but no listing, and then say "denied" as well as
// "not found" of what is absent.
bool Catalog::has_manifest(int64_t version) const try {
  static_cast<void>(store_->status(manifest_path(version)));
  return true;
} catch (const StoreError& error) {
  if (error.kind() == ErrorKind::kIo) throw;
  return false;
}

bool Catalog::exists() const {
  try {
    if (store_->kind_of(version_folder() + '/') == Store::EntryKind::kFolder) return true;
  } catch (const StoreError& error) {
    if (error.kind() == ErrorKind::kIo) throw;
  }
  return store_->remote() && has_manifest(1);
}

// No number is ever freed, so the versions have no gap.
int64_t Catalog::newest_by_search() const {
  constexpr int64_t kMaxVersion = int64_t{1} << 32;
  int64_t absent = 1;
  while (absent < kMaxVersion && has_manifest(absent)) absent *= 2;
  int64_t present = absent / 2;
  while (absent - present > 1) {
    const int64_t middle = (present + absent) / 2;
    (has_manifest(middle) ? present : absent) = middle;
  }
  return present;
}

int64_t Catalog::newest_version() const {
  int64_t newest = 0;
  if (!store_->remote() && !exists()) return newest;
  try {
    for (const auto& [name, status] : store_->list(version_folder()).files) {
      int64_t version = 0;
      std::from_chars(name.data(), name.data() + name.size(), version);
      if (version > newest && name == manifest_name(version)) newest = version;
    }
  } catch (const StoreError& error) {
    if (error.kind() == ErrorKind::kIo) throw;
  }
  return newest == 0 && store_->remote() ? newest_by_search() : newest;
}

Manifest Catalog::read(int64_t version) const {
  const std::string path = manifest_path(version);
  Scratch<uint8_t> bytes;
  Manifest manifest = decode_manifest(store_->read({path}, bytes), path);
  if (manifest.commit.version != version) fail_damaged(path, "it is that of another version");
  return manifest;
}

Manifest Catalog::open(std::optional<int64_t> version) const {
  try {  // A version that is there needs no listing.
    if (version) {
      Manifest manifest = read(*version);
      if (!manifest.commit.dropped) return manifest;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kPermission) throw;
  }
  for (int64_t tried = 0;;) {
    const int64_t newest = newest_version();
    if (newest == 0) {
      // It throws if the store refuses, which is then the reason.
      if (store_->kind_of(root_) == Store::EntryKind::kNone) {
        fail(ErrorKind::kNotFound, "no such file or folder: {}", root_);
      }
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
