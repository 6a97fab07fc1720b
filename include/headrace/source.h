#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "headrace/image.h"
#include "headrace/store.h"
#include "headrace/value.h"

namespace headrace {

// An array of which a part of the first two axes can be read without the rest.
class Tiles {
 public:
  // The bytes of `array` need not be there.
  explicit Tiles(Value array) : array_(std::move(array)) {}
  virtual ~Tiles() = default;

  [[nodiscard]] const Value& array() const { return array_; }
  [[nodiscard]] Box whole() const {
    return {0, 0, static_cast<int>(array_.shape[1]), static_cast<int>(array_.shape[0])};
  }
  // Of all that lies at one place of the two axes.
  [[nodiscard]] size_t item_bytes() const;

  // Writes the rows of `box`, which lies inside the whole, `stride` bytes apart.
  virtual void read(const Box& box, uint8_t* out, size_t stride) const = 0;
  // Throws Error if `box` is empty or leaves the whole.
  [[nodiscard]] Value crop(const Box& box) const;

 private:
  Value array_;
};

// For an array that is at hand. Throws Error if it has fewer than two axes.
std::shared_ptr<const Tiles> one_tile(Value array);

class GroupTable;

// Where the values of one column come from. Immutable, and safe to call from many threads.
//
// A source describes the read that a row needs and later turns the fetched bytes into a value. Its
// caller does the reading, so columns that lie in one record share a read.
class Source {
 public:
  struct Cell {
    const Source* source;
    int64_t row;
  };

  // How the values are stored.
  struct Traits {
    bool remote = false;
    bool stored = false;     // Whether they lie in a store at all.
    bool packed = false;     // Whether neighbouring rows can be read together.
    uint64_t row_bytes = 0;  // About, for a row with all that is stored beside it; 0 if unknown.
    // 0 unless rows are stored in groups that are decoded whole. Two columns that have the same
    // take each row from the same row of one GroupTable.
    uint64_t grouping = 0;
    // Whether the groups are known not to be sorted by class, so that a small window mixes them.
    bool mixed = false;
    // Whether they lie in pages that are read whole, and a row has few bytes for each column.
    bool paged = false;
  };
  static constexpr uint64_t kPagedBytes = 128;  // That many at most.

  struct Grouped {
    const GroupTable* table = nullptr;
    size_t column = 0;
    bool converted = false;  // Whether `from_group` changes anything.
  };
  // Something that `value` and `describe` use for as long as it is held, and one row's share of it.
  struct Prepared {
    std::shared_ptr<const void> owner;
    uint64_t bytes = 0;
  };

  virtual ~Source() = default;

  [[nodiscard]] virtual int64_t size() const = 0;
  // Tells data sets apart, wherever they are mounted. It need not look at every byte.
  [[nodiscard]] virtual uint64_t fingerprint() const = 0;
  // Whether any value is a kHostRow.
  [[nodiscard]] virtual bool needs_host() const { return false; }
  [[nodiscard]] virtual Traits traits() const { return {}; }
  // The first row of each group, and then the end. Empty without a grouping.
  [[nodiscard]] virtual std::vector<int64_t> group_starts() const { return {}; }
  // Copies every row of a dense column that is at hand to `out`, or returns false.
  [[nodiscard]] virtual bool copy_all(std::span<uint8_t> /*out*/) const { return false; }
  // The same for some rows, of which there is one or more.
  [[nodiscard]] virtual bool copy_rows(std::span<const int64_t> /*rows*/,
                                       std::span<uint8_t> /*out*/) const {
    return false;
  }

  // A view names the source and row behind its own. The calls below are made only on those.
  [[nodiscard]] virtual Cell resolve(int64_t row) const { return {this, row}; }

  // Does the reads that `describe` and `value` would make by themselves, such as of an index.
  [[nodiscard]] virtual Prepared prepare(int64_t /*row*/) const { return {}; }
  // Sets `extent` and returns its store, or returns null if the value is at hand.
  [[nodiscard]] virtual const Store* describe(int64_t /*row*/, Extent& /*extent*/) const {
    return nullptr;
  }
  // Throws Error if the bytes are damaged. It is called once, however many columns share them.
  virtual void check(int64_t /*row*/, ByteView /*fetched*/) const {}
  // Where the value lies, if that is in a group. Whoever has decoded the group passes the value
  // that it found through `from_group`, in place of calling `value`.
  [[nodiscard]] virtual Grouped grouped() const { return {}; }
  [[nodiscard]] virtual Value from_group(int64_t /*row*/, Value value) const { return value; }
  // Null unless all values are at hand, as one row-major array.
  [[nodiscard]] virtual const uint8_t* dense_data() const { return nullptr; }
  // A hint that the value, which is at hand, will soon be asked for.
  virtual void prefetch(int64_t /*row*/) const {}
  // The value may point into `fetched` or into the source.
  [[nodiscard]] virtual Value value(int64_t row, ByteView fetched) const = 0;
  // Null unless the value is stored in tiles.
  [[nodiscard]] virtual std::shared_ptr<const Tiles> tiles(int64_t /*row*/) const {
    return nullptr;
  }
  // An image's size and whether it is transposed, if the source knows them without reading it.
  [[nodiscard]] virtual std::optional<ImageHeader> image_header(int64_t /*row*/) const {
    return std::nullopt;
  }
  // For messages: the file that holds the row, or empty if there is none.
  [[nodiscard]] virtual std::string location(int64_t /*row*/) const { return {}; }
};

using SourcePtr = std::shared_ptr<const Source>;

// An array in the caller's memory, with rows along the first axis. Strides are in bytes.
struct StridedArray {
  const void* data = nullptr;
  DType dtype = DType::kUint8;
  Shape shape;
  Shape strides;  // Empty for row-major.
  std::shared_ptr<const void> owner;
};

// `kind` is kArray or kImage. The array is not copied.
SourcePtr array_source(StridedArray array, Value::Kind kind = Value::Kind::kArray);
// The values are copied.
SourcePtr list_source(std::span<const Value> values);
// Yields kHostRow values that name `table`, `key` and the row.
SourcePtr host_source(int64_t size, int64_t table, int64_t key, uint64_t fingerprint);

}  // namespace headrace
