#pragma once

#include <memory>
#include <vector>

#include "base/hash.h"
#include "formats/reading/scanner.h"
#include "headrace/groups.h"

namespace headrace {

// Where the bytes of a value lie in the plain bytes of its file.
struct Place {
  static constexpr uint64_t kAbsent = UINT64_MAX;

  uint64_t offset = kAbsent;
  uint64_t size = 0;
};

// Rows whose parts are each a run of bytes in a file. This is the one reader of tar, TFRecord,
// RecordIO and LMDB. If a file is compressed, its rows are read in groups.
struct Records {
  struct File {
    PlainBytes bytes;
    int64_t rows = 0;
    // For each part, a place for each row, or none at all. If the file is compressed, the rows
    // follow each other in it.
    std::vector<std::vector<Place>> parts = {};
  };

  std::vector<File> files;
  size_t parts = 1;
  // Throws Error if the bytes of a part are damaged.
  void (*check)(ByteView bytes) = nullptr;
};

// A file for each of `indexes`, which begin with its PlainBytes. `read_rest` takes the remainder.
using ReadRest = std::function<void(size_t number, Records::File& file, WireReader& index)>;
Records read_records(const Input& input, std::vector<Bytes> indexes, const ReadRest& read_rest);

// A source of kBytes values for each part.
std::vector<SourcePtr> record_sources(Records records, const Input& input);

// A column of one number for each row.
template <class T>
SourcePtr number_source(std::vector<T> numbers, DType dtype) {
  const auto owner = std::make_shared<const std::vector<T>>(std::move(numbers));
  return array_source({owner->data(), dtype, {std::ssize(*owner)}, {}, owner});
}

// Rows that are cut out of one array as they are added.
template <class T>
struct RaggedBuilder {
  std::vector<T> items = {};
  std::vector<int64_t> offsets = {0};

  void end_row() { offsets.push_back(std::ssize(items)); }
  [[nodiscard]] std::span<const T> row(int64_t index) const {
    return std::span(items).subspan(offsets[index], offsets[index + 1] - offsets[index]);
  }

  void append(RaggedBuilder other) {
    for (size_t i = 1; i < other.offsets.size(); ++i)
      offsets.push_back(std::ssize(items) + other.offsets[i]);
    if (items.empty()) return items.swap(other.items);
    items.insert(items.end(), other.items.begin(), other.items.end());
  }
  void write(Bytes& index) const {
    put_array(index, items);
    put_array(index, offsets);
  }
  // Adds the rows that `write` has written, and returns their number.
  int64_t append(WireReader& index) {
    RaggedBuilder other{index.array<T>(), index.array<int64_t>()};
    index.require(!other.offsets.empty() && other.offsets[0] == 0 &&
                      std::ranges::is_sorted(other.offsets) &&
                      other.offsets.back() == std::ssize(other.items),
                  "its index is out of order");
    const int64_t rows = std::ssize(other.offsets) - 1;
    append(std::move(other));
    return rows;
  }

  // The offsets count steps of the first axis, if there is one.
  SourcePtr finish(Value::Kind kind, DType dtype = DType::kUint8, const Shape& shape = {}) && {
    const auto owner = std::make_shared<const RaggedBuilder>(std::move(*this));
    return ragged_source({kind,
                          dtype,
                          shape,
                          std::ssize(owner->offsets) - 1,
                          bytes_of_items(owner->items),
                          owner->offsets,
                          {},
                          owner});
  }
};

}  // namespace headrace
