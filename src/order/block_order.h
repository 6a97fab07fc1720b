#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "order/deal.h"
#include "order/grouper.h"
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
  // Unless `groups` is empty, it has the first row of each block and then the end.
  BlockOrder(int64_t rows, const Blocks& blocks, std::span<const int64_t> groups, uint64_t key,
             std::span<const Dealing> dealings, int rank,
             std::shared_ptr<const std::vector<double>> group_by = nullptr);

  // The rows at some positions of one batch of this rank.
  void rows(int64_t position, std::span<int64_t> out) const;
  // The first position of this rank after the window of another.
  [[nodiscard]] int64_t window_end(int64_t position) const;

 private:
  struct Layer {
    Deal deal;
    int64_t batch_size;
    // For each rank, and then for the tail that drop_last leaves out:
    std::vector<int64_t> starts = {0};       // Of its stretch, with one more for the end.
    std::vector<int64_t> done = {};          // Its draws before the next layer.
    std::vector<int64_t> rest_starts = {0};  // Of what it left, in the next layer's sequence.
  };
  struct Window {
    int64_t begin;
    int64_t end;
  };

  [[nodiscard]] Window window_of(size_t depth, int64_t rank, int64_t draw) const;
  // Fills the start of `out` with places, up to the end of the window. Returns their number.
  size_t places_of(size_t depth, int64_t rank, int64_t draw, std::span<int64_t> out) const;
  // The same, before any grouping.
  size_t shuffled_places(size_t depth, int64_t rank, int64_t draw, std::span<int64_t> out) const;
  [[nodiscard]] int64_t first_place_of(size_t depth, int64_t place) const;
  void to_rows(size_t depth, std::span<int64_t> places) const;

  int64_t rows_;
  Blocks blocks_;
  uint64_t key_;
  int rank_;
  Permutation block_permutation_;
  int64_t rotation_;  // Moves the blocks' edges, and the short block, from epoch to epoch.
  // For groups, in their shuffled order: the first place of each, and the way from there to its
  // row.
  std::vector<int64_t> group_places_;
  std::vector<int64_t> group_shifts_;
  std::vector<Layer> layers_;
  std::unique_ptr<Grouper> grouper_;
};

}  // namespace headrace
