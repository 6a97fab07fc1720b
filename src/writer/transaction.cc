#include "writer/transaction.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "base/waiting.h"

namespace headrace::native {
namespace {

std::string random_id() {
  std::random_device device;
  return fmt::format("{:08x}{:08x}{:08x}", device(), device(), device());
}

void check_vacant(const Catalog& catalog) {
  const Store& store = catalog.store();
  const Store::EntryKind kind = store.kind_of(catalog.root());
  if (kind == Store::EntryKind::kNone) return;
  if (kind == Store::EntryKind::kFile) fail(ErrorKind::kExists, "{} is a file", catalog.root());
  if (catalog.newest_version() > 0) {
    fail(ErrorKind::kExists, "{} already holds a data set; append to it, or give a new path",
         catalog.root());
  }
  Store::Listing top = store.list(catalog.root());
  if (catalog.exists()) {
    std::erase(top.folders, Catalog::kVersionFolder);
    std::erase(top.folders, Catalog::kShardFolder);
  }
  if (!top.files.empty() || !top.folders.empty()) {
    fail(ErrorKind::kExists, "{} is not empty; give a new path", catalog.root());
  }
  if (!catalog.exists()) return;
  for (const auto& [name, status] : store.list(catalog.version_folder()).files) {
    if (name.ends_with(Catalog::kLeaseSuffix) &&
        !store.try_lease(fmt::format("{}/{}", catalog.version_folder(), name))) {
      fail(ErrorKind::kExists, "another writer is creating {}", catalog.root());
    }
  }
}

// Throws Error unless the change still means the same on top of `newest`.
void check_rebase(const Catalog& catalog, Operation operation, const Commit& base,
                  const Manifest& newest) {
  check_writable(catalog, newest);
  const int64_t last = newest.commit.version;
  if (last < base.version ||
      (last == base.version ? newest.commit : catalog.read(base.version).commit).id != base.id) {
    fail(ErrorKind::kConflict, "{} has been replaced by another data set", catalog.root());
  }
  if (operation == Operation::kAppend) return;
  for (int64_t version = base.version + 1; version <= last; ++version) {
    if (const Operation other = catalog.read(version).commit.operation;
        other != Operation::kAppend) {
      fail(ErrorKind::kConflict,
           "{} on version {} of {} conflicts with the {} of version {}; look at the newest "
           "version, and try again",
           name_of(operation), base.version, catalog.root(), name_of(other), version);
    }
  }
}

}  // namespace

std::unique_ptr<Transaction> Transaction::create(std::shared_ptr<const Catalog> catalog,
                                                 const std::string& name) {
  check_vacant(*catalog);
  std::vector<std::string> made;
  for (const auto& folder : {catalog->root(), catalog->version_folder(), catalog->shard_folder()}) {
    if (catalog->store().make_folder(folder)) made.insert(made.begin(), folder);
  }
  auto transaction = std::make_unique<Transaction>(std::move(catalog), name);
  transaction->made_folders_ = std::move(made);
  return transaction;
}

Transaction::Transaction(std::shared_ptr<const Catalog> catalog, std::string name)
    : catalog_(std::move(catalog)),
      id_(random_id()),
      name_(name.empty() ? id_ : std::move(name)),
      lease_(catalog_->store().try_lease(catalog_->lease_path(name_))),
      process_(getpid()) {
  // A gc holds the lease of a name for a moment, to see whether it is free.
  while (!lease_ && name_ == id_) {
    name_ = id_ = random_id();
    lease_ = catalog_->store().try_lease(catalog_->lease_path(name_));
  }
  if (!lease_) fail(ErrorKind::kExists, "another writer is creating {}", catalog_->root());
  catalog_->store().make_folder(catalog_->shard_folder());  // A copy may lack an empty folder.
}

std::unique_ptr<Transaction> Transaction::part_of(const Assembly::Ticket& assembly) {
  auto catalog = std::make_shared<const Catalog>(assembly.location);
  if (catalog->store().kind_of(catalog->lease_path(assembly.name)) == Store::EntryKind::kNone) {
    fail(ErrorKind::kNotFound,
         "no data set is being written at {} as this process sees it; every machine must reach the "
         "same files, on S3 or on a shared disk",
         catalog->root());
  }
  return std::unique_ptr<Transaction>(new Transaction(std::move(catalog), assembly));
}

Transaction::Transaction(std::shared_ptr<const Catalog> catalog, const Assembly::Ticket& assembly)
    : catalog_(std::move(catalog)),
      id_(random_id()),
      name_(fmt::format("{}-{}", assembly.name, id_)),
      process_(getpid()) {}

Part Transaction::hand_over(std::span<const ShardEntry> shards) {
  keeps_files_ = true;
  Part part;
  part.reserve(shards.size());
  for (const ShardEntry& shard : shards) {
    part.push_back(
        {shard.name, shard.rows, shard.footer.offset, shard.footer.size, shard.footer.checksum});
  }
  return part;
}

Transaction::~Transaction() {
  if (!keeps_files_ && process_ == getpid()) discard();
}

void Transaction::discard() noexcept try {
  const Store& store = catalog_->store();
  shard_.reset();
  const Deadline soon(kTidySeconds);
  for (size_t i = 0; i < begun_shards_; ++i) {
    store.remove(catalog_->shard_path(shard_name(std::to_string(i))));
  }
  lease_.reset();
  for (const std::string& folder : made_folders_) store.remove(folder + '/');
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): gc takes what is left.
}

std::string Transaction::shard_name(std::string_view suffix) const {
  return fmt::format("{}-{}", name_, suffix);
}

std::string Transaction::manifest_draft() const {
  return catalog_->shard_path(shard_name("manifest")) + ".draft";
}

void Transaction::add(const Schema& columns, size_t column, const Value& value,
                      const ImageFacts& facts) {
  if (!shard_) shard_.emplace(*catalog_, shard_name(std::to_string(begun_shards_++)), columns);
  shard_->add(column, value, facts);
  if (column + 1 == columns.size() && shard_->bytes() >= shard_bytes_) finish_shard();
}

void Transaction::finish_shard() {
  if (!shard_) return;
  const int64_t first_slot = shards_.empty() ? 0 : shards_.back().end_slot();
  shards_.emplace_back(shard_->finish()).first_slot = first_slot;
  shard_.reset();
}

std::vector<ShardEntry> Transaction::finish_shards() {
  finish_shard();
  return shards_;
}

Commit Transaction::commit(Operation operation, const Commit& base,
                           const std::function<void(Manifest&)>& change) {
  for (;;) {
    Manifest manifest;
    if (operation != Operation::kCreate) {
      manifest = catalog_->open();
      check_rebase(*catalog_, operation, base, manifest);
    }
    change(manifest);
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    Commit& commit = manifest.commit;
    commit = {commit.version + 1, id_, operation, now / std::chrono::microseconds(1), commit.rows};
    if (publish(manifest)) return commit;
    if (operation == Operation::kCreate) {
      fail(ErrorKind::kExists, "another writer has created {} meanwhile", catalog_->root());
    }
  }
}

// Returns false if another writer has taken the version.
bool Transaction::publish(const Manifest& manifest) {
  const Store& store = catalog_->store();
  const int64_t version = manifest.commit.version;
  const std::string path = catalog_->manifest_path(version);
  const auto upload = store.upload(path, manifest_draft());
  upload->write(encode(manifest));
  lease_->confirm();
  // From here on the commit may stand, whatever the store replies.
  keeps_files_ = true;
  std::exception_ptr failure;
  try {
    if (upload->create()) return true;
  } catch (const Error&) {
    failure = std::current_exception();
  }
  const bool taken = !failure || store.kind_of(path) != Store::EntryKind::kNone;
  if (taken && catalog_->read(version).commit.id == id_) return true;
  // A request that got no reply may still be on its way.
  keeps_files_ = !taken && store.remote();
  if (!taken) std::rethrow_exception(failure);
  return false;
}

void check_writable(const Catalog& catalog, const Manifest& manifest) {
  if (!manifest.writer_features.empty()) {
    fail_data("writing to {} needs the features {}, which this release lacks; upgrade Headrace",
              catalog.root(), fmt::join(manifest.writer_features, ", "));
  }
}

void remove_leftovers(const Location& location) try {
  collect_garbage(location);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

Commit Transaction::commit_rows(const Commit& base, const Schema& schema,
                                std::span<const ShardEntry> shards) {
  const bool first = base.version == 0;
  return commit(first ? Operation::kCreate : Operation::kAppend, base, [&](Manifest& manifest) {
    if (first) manifest.schema = schema;
    for (const ShardEntry& shard : shards) {
      manifest.shards.emplace_back(shard).first_slot = manifest.slots;
      manifest.slots += shard.rows;
      manifest.commit.rows += shard.rows;
    }
  });
}

}  // namespace headrace::native
