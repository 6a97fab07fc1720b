#pragma once

#include <memory>
#include <vector>

#include "formats/native/catalog.h"

namespace headrace::native {

// The slots that hold no row. They are stored as shards of one column, with a run in each row.
class Deletions {
 public:
  struct Run {
    int64_t first_slot;
    int64_t count;

    [[nodiscard]] int64_t end_slot() const { return first_slot + count; }
  };

  static Schema schema() { return {{"run", Field::tensor(DType::kInt64, {2})}}; }

  // Reads those of a version.
  Deletions(const std::shared_ptr<const Catalog>& catalog, const Manifest& manifest);

  // Returns false if one of the runs is deleted already, and is then of no further use.
  [[nodiscard]] bool add(std::span<const Run> runs);

  [[nodiscard]] int64_t slot_of(int64_t row) const;
  // The rows from `row` on that lie in neighbouring slots, if no end came first.
  [[nodiscard]] int64_t neighbours(int64_t row) const;
  [[nodiscard]] bool covers(int64_t first_slot, int64_t end_slot) const;

 private:
  [[nodiscard]] size_t runs_before(int64_t row) const;

  std::vector<Run> runs_;             // In order, and apart from each other.
  std::vector<int64_t> rows_before_;  // Each run.
};

}  // namespace headrace::native
