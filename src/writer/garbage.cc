#include <algorithm>
#include <set>

#include "writer/transaction.h"

namespace headrace {
namespace {

using namespace native;

// A lease that can be taken is that of a writer that has died. Letting go of it removes it.
std::set<std::string> running_writers(const Catalog& catalog) {
  std::set<std::string> writers;
  for (const auto& [file, status] : catalog.store().list(catalog.version_folder()).files) {
    if (!file.ends_with(Catalog::kLeaseSuffix)) continue;
    const std::string name = file.substr(0, file.size() - Catalog::kLeaseSuffix.size());
    if (!catalog.store().try_lease(catalog.lease_path(name))) writers.insert(name);
  }
  return writers;
}

}  // namespace

// The order is what makes it safe. A file that was there before the leases were looked at belongs
// to a writer that still held its lease then, or that had ended, so that its commit is found after.
Garbage collect_garbage(const Location& location, std::optional<int64_t> keep) {
  if (keep && *keep < 1) fail_argument("keep must be at least 1, not {}", *keep);
  const auto catalog = std::make_shared<const Catalog>(location);
  const Store& store = catalog->store();
  static_cast<void>(catalog->open());
  const Transaction own(catalog);  // Keeps another gc from the drafts of this one.
  const std::vector<Store::Entry> files = store.list(catalog->shard_folder()).files;
  const std::set<std::string> writers = running_writers(*catalog);
  const Manifest newest = catalog->open();
  check_writable(*catalog, newest);

  std::set<std::string> needed;
  const auto need = [&](const Manifest& manifest) {
    for (const auto* shards : {&manifest.shards, &manifest.deletions}) {
      for (const ShardEntry& shard : *shards) needed.insert(catalog->shard_path(shard.name));
    }
  };
  need(newest);
  Garbage garbage;
  for (int64_t version = 1; version < newest.commit.version; ++version) {
    Manifest manifest = catalog->read(version);
    if (!keep || version > newest.commit.version - *keep) {
      need(manifest);
    } else if (!std::exchange(manifest.commit.dropped, true)) {
      const auto upload = store.upload(catalog->manifest_path(version), own.manifest_draft());
      upload->write(encode(manifest));
      upload->replace();
      ++garbage.versions;
    }
  }

  for (const auto& [name, status] : files) {
    const std::string file = fmt::format("{}/{}", catalog->shard_folder(), name);
    const bool ours = name.ends_with(".shard") || name.ends_with(".shard.draft");
    if (!ours || needed.contains(file) || writers.contains(name.substr(0, name.find('-'))))
      continue;
    if (const std::optional<uint64_t> size = store.remove(file)) {
      ++garbage.files;
      garbage.bytes += *size;
    }
  }
  return garbage;
}

}  // namespace headrace
