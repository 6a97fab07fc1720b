#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "headrace/writer.h"
#include "writer/shard_writer.h"

namespace headrace::native {

// The files of one commit, under a lease that keeps gc from them. Unless it has committed, or may
// have, it removes them when it ends.
class Transaction {
 public:
  // For the first version. One that is to be resumed has a `name`.
  static std::unique_ptr<Transaction> create(std::shared_ptr<const Catalog> catalog,
                                             const std::string& name = {});
  // Under the lease of the assembly. It cannot commit.
  static std::unique_ptr<Transaction> part_of(const Assembly::Ticket& assembly);
  // For a later one.
  explicit Transaction(std::shared_ptr<const Catalog> catalog, std::string name = {});
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  [[nodiscard]] const std::string& name() const { return name_; }
  // For a shard that the caller writes and owns.
  [[nodiscard]] std::string shard_name(std::string_view suffix) const;
  [[nodiscard]] std::string manifest_draft() const;

  // Adds a value to the shard under way, as ShardWriter::add. `columns` is always the same, and
  // must outlive the transaction.
  void add(const Schema& columns, size_t column, const Value& value, const ImageFacts& facts);
  void set_shard_bytes(uint64_t bytes) { shard_bytes_ = bytes; }
  // All the shards that `add` has filled. Their slots count from 0.
  std::vector<ShardEntry> finish_shards();
  // Leaves the files to the assembly.
  Part hand_over(std::span<const ShardEntry> shards);

  // Changes the newest version into the next. `base` is the one that the change was made for, and
  // is empty for the first. `change` is called anew for each race that is lost.
  Commit commit(Operation operation, const Commit& base,
                const std::function<void(Manifest&)>& change);
  // Commits shards after all rows that there are, or as the first version, with this schema.
  Commit commit_rows(const Commit& base, const Schema& schema, std::span<const ShardEntry> shards);

 private:
  Transaction(std::shared_ptr<const Catalog> catalog, const Assembly::Ticket& assembly);

  void finish_shard();
  [[nodiscard]] bool publish(const Manifest& manifest);
  void discard() noexcept;

  std::shared_ptr<const Catalog> catalog_;
  std::string id_;
  std::string name_;
  std::unique_ptr<Store::Lease> lease_;
  int process_;
  bool keeps_files_ = false;
  std::vector<std::string> made_folders_;
  uint64_t shard_bytes_ = WriteOptions().shard_bytes;
  std::optional<ShardWriter> shard_;
  std::vector<ShardEntry> shards_;
  size_t begun_shards_ = 0;
};

// Throws Error if changing this version needs a later release.
void check_writable(const Catalog& catalog, const Manifest& manifest);

// Of runs that were cut off, after the first commit. A failure is ignored, since that commit
// stands.
void remove_leftovers(const Location& location);

}  // namespace headrace::native
