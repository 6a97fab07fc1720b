#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "headrace/dataset.h"

namespace headrace {

class GroupSpan;

// What one row needs from its stores, read before its time.
struct Fetched {
  struct Part {
    std::shared_ptr<uint8_t> data;  // Null if the column reads nothing.
    size_t size = 0;
  };

  std::vector<Part> parts;           // For each column, or none.
  std::shared_ptr<const void> held;  // What Source::prepare gave.
  size_t bytes = 0;                  // Of its parts, each counted once.
  // Has the values that lie in groups, at `index`.
  std::shared_ptr<const GroupSpan> span = nullptr;
  int64_t index = 0;
};

// Reads for several rows at once, so that neighbours share requests.
class RunFetcher {
 public:
  // Finds out what the rows need, which may itself take small reads.
  RunFetcher(const Dataset& dataset, std::span<const int64_t> rows);

  // Of the reads whose sizes are known.
  [[nodiscard]] uint64_t known_bytes() const;
  // Of what the rows hold in common.
  [[nodiscard]] uint64_t held_bytes() const { return held_bytes_; }
  // One for each row. Call it once.
  std::vector<Fetched> fetch();

 private:
  struct Use {
    size_t row;  // Among those given.
    size_t column;
    Source::Cell cell;
  };
  struct Reads {
    const Store* store;
    std::vector<Extent> extents = {};
    std::vector<Use> uses = {};  // For each extent.
  };

  void describe(const Use& use);

  size_t rows_;
  size_t columns_;
  std::vector<Reads> reads_;
  std::vector<std::pair<Use, size_t>> shared_;  // With the column that reads the same.
  std::shared_ptr<std::vector<std::shared_ptr<const void>>> held_;
  uint64_t held_bytes_ = 0;
  Extent extent_;
};

}  // namespace headrace
