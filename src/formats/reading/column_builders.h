#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "base/hash.h"
#include "formats/reading/wire.h"
#include "headrace/groups.h"

namespace headrace {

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
