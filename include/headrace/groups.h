#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "headrace/source.h"

namespace headrace {

// Columns whose rows are stored in groups that can only be decoded whole, such as Parquet's. Safe
// to call from many threads.
class GroupTable {
 public:
  struct Layout {
    std::vector<int64_t> starts;      // The first row of each group, none empty, and then the end.
    std::vector<uint64_t> row_bytes;  // Of each column, decoded; about.
    uint64_t fingerprint = 0;
    bool remote = false;
    bool mixed = false;  // See Source::Traits.
  };

  explicit GroupTable(Layout layout);
  GroupTable(const GroupTable&) = delete;
  GroupTable& operator=(const GroupTable&) = delete;
  virtual ~GroupTable();

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] int64_t group_of(int64_t row) const;
  // A source at hand for each of `columns`, with the rows of the group. Throws Error.
  [[nodiscard]] std::vector<SourcePtr> decode(int64_t group, std::span<const size_t> columns) const;
  // The same through the process's cache of blocks. No column comes twice.
  [[nodiscard]] std::vector<SourcePtr> cached(int64_t group, std::span<const size_t> columns) const;
  // For messages.
  [[nodiscard]] virtual std::string location(int64_t group) const = 0;

 private:
  [[nodiscard]] virtual std::vector<SourcePtr> read(int64_t group,
                                                    std::span<const size_t> columns) const = 0;

  Layout layout_;
  uint64_t first_key_;
};

SourcePtr group_source(std::shared_ptr<const GroupTable> table, size_t column);

// Rows that lie end to end in the caller's memory, as in Arrow.
struct RaggedArray {
  Value::Kind kind = Value::Kind::kArray;
  DType dtype = DType::kUint8;
  Shape shape = {};  // Of a row that is an array. With `offsets`, its first axis is kRagged.
  int64_t rows = 0;
  ByteView data = {};
  // Of each row and of the end, in steps of that first axis, or in bytes. Empty if rows are alike.
  std::span<const int64_t> offsets = {};
  ByteView missing = {};  // A byte for each row, or empty.
  std::shared_ptr<const void> owner = nullptr;
};

// Throws Error if a row lies outside the data.
SourcePtr ragged_source(RaggedArray array);

}  // namespace headrace
