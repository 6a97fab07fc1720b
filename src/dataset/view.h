#pragma once

#include "headrace/source.h"

namespace headrace {

// A source that only leads to the rows of others.
class View : public Source {
 public:
  [[nodiscard]] Value value(int64_t row, ByteView fetched) const final {
    const Cell cell = resolve(row);
    return cell.source->value(cell.row, fetched);
  }
  [[nodiscard]] Cell resolve(int64_t row) const override = 0;
};

}  // namespace headrace
