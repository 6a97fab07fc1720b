#pragma once

#include <optional>

#include "dataset/group_ahead.h"
#include "dataset/read_ahead.h"

namespace headrace {

// All that is read and decoded ahead for an order of rows.
class Supply {
 public:
  // `decoders` is the number of threads that may decode groups of rows.
  Supply(const Dataset& dataset, ReadAhead::Plan plan, int decoders);

  // As ReadAhead::take.
  Fetched take(int64_t index);
  // Null if no column is stored in groups.
  [[nodiscard]] GroupAhead* groups() { return groups_ ? &*groups_ : nullptr; }

 private:
  std::optional<ReadAhead> reads_;
  std::optional<GroupAhead> groups_;
};

// For an order that takes rows as they are stored: how many from `row` on, up to about `most`, end
// with a group.
int64_t rows_to_group_end(std::span<const int64_t> group_starts, int64_t row, int64_t most);

}  // namespace headrace
