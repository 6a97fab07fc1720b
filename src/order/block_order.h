#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "order/deal.h"
#include "order/permutation.h"

namespace headrace {

// One epoch's shuffle of blocks, and then of the rows in a window, for one rank.
//
// The shuffled blocks form a sequence of places. Each rank gets one stretch of it, cuts that into
// windows, and takes the places of each window in random order. If the epoch is dealt anew, what
// the ranks have left of their stretches, end to end, is the new sequence.
class BlockOrder {
 public:
  // The last of `dealings` is that of `rank`. Throws Error if they cannot have followed each other.
  BlockOrder(int64_t rows, const Blocks& blocks, uint64_t key, std::span<const Dealing> dealings,
             int rank);

  // Both take a position of this rank.
  [[nodiscard]] int64_t row(int64_t position) const;
  [[nodiscard]] int64_t window(int64_t position) const;

 private:
  struct Layer {
    Deal deal;
    // For each rank, and then for the tail that drop_last leaves out:
    std::vector<int64_t> starts = {0};       // Of its stretch, with one more for the end.
    std::vector<int64_t> done = {};          // Its draws before the next layer.
    std::vector<int64_t> rest_starts = {0};  // Of what it left, in the next layer's sequence.
  };
  struct Window {
    int64_t number;
    int64_t begin;
    int64_t end;
  };

  [[nodiscard]] Window window_of(const Layer& layer, int64_t rank, int64_t draw) const;
  [[nodiscard]] int64_t place_of(size_t depth, int64_t rank, int64_t draw) const;

  int64_t rows_;
  Blocks blocks_;
  uint64_t key_;
  int rank_;
  Permutation block_permutation_;
  int64_t rotation_;  // Moves the blocks' edges, and the short block, from epoch to epoch.
  std::vector<Layer> layers_;
};

}  // namespace headrace
