#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace headrace {

// Reorders a sequence of draws so that each batch holds rows of like value. It cuts the sequence
// into pools of some dozens of batches, sorts each pool, and shuffles its batches. Safe to call
// from many threads.
class Grouper {
 public:
  // A stretch of a sequence, which no pool leaves. Its batches start at multiples of `batch_size`.
  struct Stretch {
    uint64_t key;  // Tells it from the others, and shuffles the batches.
    int64_t begin;
    int64_t end;
    int64_t batch_size;
  };
  // Gets the first of some draws. It writes what stands for each, and the row of each.
  using Fill =
      std::function<void(int64_t first, std::span<int64_t> items, std::span<int64_t> rows)>;

  // `values` has one for each row. Beside the latest pools, it keeps up to `spare_items`.
  Grouper(std::shared_ptr<const std::vector<double>> values, bool shuffles, int64_t spare_items = 0)
      : values_(std::move(values)), shuffles_(shuffles), spare_items_(spare_items) {}

  // Fills the start of `out` with the items from `draw` on, to the end of its pool, and returns
  // their number. `fill` may call this again.
  size_t items(const Stretch& stretch, int64_t draw, std::span<int64_t> out, const Fill& fill);

 private:
  using Name = std::pair<uint64_t, int64_t>;

  [[nodiscard]] std::vector<int64_t> sorted_pool(const Stretch& pool, const Fill& fill) const;

  const std::shared_ptr<const std::vector<double>> values_;
  const bool shuffles_;
  const int64_t spare_items_;
  std::recursive_mutex mutex_;
  std::map<Name, std::vector<int64_t>> pools_;
  std::deque<Name> oldest_first_;
  int64_t kept_items_ = 0;
};

}  // namespace headrace
