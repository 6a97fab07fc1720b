#include "order/block_order.h"

#include <algorithm>

#include "base/fail.h"

namespace headrace {
namespace {

Deal deal_of(const Dealing& dealing, int64_t rows) {
  if (dealing.start < 0 || dealing.start > rows || dealing.batch_size < 1 ||
      dealing.batch_size > kMaxBatchSize || dealing.world_size < 1 ||
      dealing.world_size > kMaxWorldSize) {
    fail_argument("the state is damaged: no epoch is dealt as it says");
  }
  OrderOptions options;
  options.batch_size = dealing.batch_size;
  options.world_size = dealing.world_size;
  options.drop_last = dealing.drop_last;
  options.even_steps = dealing.even_steps;
  return {options, dealing.start, rows};
}

}  // namespace

BlockOrder::BlockOrder(int64_t rows, const Blocks& blocks, uint64_t key,
                       std::span<const Dealing> dealings, int rank)
    : rows_(rows),
      blocks_(blocks),
      key_(key),
      rank_(rank),
      block_permutation_(std::max<int64_t>(rows / blocks.rows, 1), key),
      rotation_(Random(mix(key)).below(rows)) {
  for (size_t i = 0; i < dealings.size(); ++i) {
    Layer& layer = layers_.emplace_back(Layer{deal_of(dealings[i], rows)});
    const Deal& deal = layer.deal;
    const std::optional<int64_t> steps =
        i + 1 < dealings.size() ? deal.steps_before(dealings[i + 1].start) : 0;
    if (!steps || dealings[0].start != 0) {
      fail_argument("the state is damaged: it was not saved between two steps");
    }
    for (int other = 0; other < dealings[i].world_size; ++other) {
      layer.starts.push_back(layer.starts.back() + deal.draws_before(deal.all_steps(), other));
      layer.done.push_back(deal.draws_before(*steps, other));
    }
    layer.starts.push_back(rows - dealings[i].start);
    layer.done.push_back(0);
    for (size_t other = 0; other < layer.done.size(); ++other) {
      layer.rest_starts.push_back(layer.rest_starts.back() + layer.starts[other + 1] -
                                  layer.starts[other] - layer.done[other]);
    }
  }
}

// The windows of a stretch are alike in size, since a short last one would mix poorly.
BlockOrder::Window BlockOrder::window_of(const Layer& layer, int64_t rank, int64_t draw) const {
  const int64_t size = layer.starts[rank + 1] - layer.starts[rank];
  const __int128_t count = std::max<int64_t>((size + blocks_.window / 2) / blocks_.window, 1);
  const __int128_t number = ((draw + 1) * count - 1) / size;
  return {static_cast<int64_t>(number), static_cast<int64_t>(number * size / count),
          static_cast<int64_t>((number + 1) * size / count)};
}

int64_t BlockOrder::place_of(size_t depth, int64_t rank, int64_t draw) const {
  const Layer& layer = layers_[depth];
  const auto [number, begin, end] = window_of(layer, rank, draw);
  const int64_t first = layer.starts[rank] + begin;
  const Permutation inside(end - begin, make_key({key_, depth, static_cast<uint64_t>(first)}));
  return first + inside[draw - begin];
}

int64_t BlockOrder::row(int64_t position) const {
  size_t depth = layers_.size() - 1;
  int64_t place = place_of(depth, rank_, layers_[depth].deal.draw_at(position, rank_));
  while (depth-- > 0) {
    const Layer& layer = layers_[depth];
    const int64_t rank =
        std::ranges::upper_bound(layer.rest_starts, place) - layer.rest_starts.begin() - 1;
    const int64_t draw = layer.done[rank] + place - layer.rest_starts[rank];
    // Windows that were not begun keep their blocks whole.
    const bool begun = window_of(layer, rank, draw).begin < layer.done[rank];
    place = begun ? place_of(depth, rank, draw) : layer.starts[rank] + draw;
  }
  if (const int64_t block = place / blocks_.rows; block < rows_ / blocks_.rows) {
    place += (block_permutation_[block] - block) * blocks_.rows;
  }
  return (place + rotation_) % rows_;
}

int64_t BlockOrder::window(int64_t position) const {
  const Layer& layer = layers_.back();
  return window_of(layer, rank_, layer.deal.draw_at(position, rank_)).number;
}

}  // namespace headrace
