#pragma once

#include <atomic>
#include <memory>

#include "formats/native/catalog.h"
#include "formats/native/cell.h"
#include "headrace/source.h"

namespace headrace::native {

inline constexpr std::string_view kShardMagic = "HRSHARD1";

// Some rows of one column. A dense page is their values; any other is the end of each cell, and
// then the cells.
struct PageEntry {
  int64_t first_row = 0;  // Not stored.
  uint32_t rows = 0;
  bool dense = false;
  Piece piece;
};

// The pages of each column.
using Footer = std::vector<std::vector<PageEntry>>;

Bytes encode(const Footer& footer);

// Reads one shard, from the first time that a value is asked for. Safe to call from many threads.
// Failures are thrown as an Error that names the file.
class Shard {
 public:
  // A cell, with the page that it points into.
  struct Found : Cell {
    std::shared_ptr<const Bytes> page;
  };

  // `shards` is how many are read together.
  Shard(std::shared_ptr<const Catalog> catalog, std::shared_ptr<const Schema> schema,
        ShardEntry entry, size_t shards = SIZE_MAX);
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;
  ~Shard();

  [[nodiscard]] const ShardEntry& entry() const { return entry_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Store& store() const { return catalog_->shard_store(); }

  // Columns are those of the schema, and rows count from the shard's first.
  [[nodiscard]] Found cell(size_t column, int64_t row) const;
  // The page of a cell.
  [[nodiscard]] Source::Prepared prepare(size_t column, int64_t row) const;
  // The page that holds a row, with its bytes.
  [[nodiscard]] std::pair<const PageEntry&, std::shared_ptr<const Bytes>> page(size_t column,
                                                                               int64_t row) const;
  // Fills `out` with the values of a dense column from `row` on, or returns false if one of them
  // lies in a page that is not dense.
  [[nodiscard]] bool copy_dense(size_t column, int64_t row, std::span<uint8_t> out) const;

 private:
  struct Index;

  [[nodiscard]] uint64_t pages_worth_guessing() const;
  std::shared_ptr<const Bytes> load_page(PieceReader& reader, size_t column, const PageEntry& page,
                                         uint64_t key) const;
  [[nodiscard]] const Index& index() const;

  std::shared_ptr<const Catalog> catalog_;
  std::shared_ptr<const Schema> schema_;
  ShardEntry entry_;
  std::string path_;
  uint64_t most_guessed_;  // Bytes.
  mutable std::atomic<const Index*> index_ =
      nullptr;  // Set once, without a lock that a fork could copy.
};

// The last bytes of a shard, which say where its footer is. Empty if there are none.
std::optional<Piece> read_trailer(const Store& store, const std::string& path);

}  // namespace headrace::native
