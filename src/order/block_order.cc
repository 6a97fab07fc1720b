#include "order/block_order.h"

#include <algorithm>

#include "base/fail.h"

namespace headrace {
namespace {

Deal deal_of(const Dealing& dealing, int64_t rows) {
  check_dealing(dealing, rows);
  OrderOptions options;
  options.batch_size = dealing.batch_size;
  options.world_size = dealing.world_size;
  options.drop_last = dealing.drop_last;
  options.even_steps = dealing.even_steps;
  return {options, dealing.start, rows};
}

}  // namespace

BlockOrder::BlockOrder(int64_t rows, const Blocks& blocks, std::span<const int64_t> groups,
                       uint64_t key, std::span<const Dealing> dealings, int rank,
                       std::shared_ptr<const std::vector<double>> group_by)
    : rows_(rows),
      blocks_(blocks),
      key_(key),
      rank_(rank),
      block_permutation_(
          std::max<int64_t>(groups.empty() ? rows / blocks.rows : std::ssize(groups) - 1, 1), key),
      rotation_(Random(mix(key)).below(rows)) {
  if (group_by) {
    // A later layer draws on the pools of the earlier ones at random, a window at a time.
    const int64_t spare = dealings.size() > 1 ? 3 * std::min(blocks.window, rows) : 0;
    grouper_ = std::make_unique<Grouper>(std::move(group_by), true, spare);
  }
  if (!groups.empty()) group_places_ = {0};
  for (int64_t i = 0; i + 1 < std::ssize(groups); ++i) {
    const int64_t group = block_permutation_[i];
    group_shifts_.push_back(groups[group] - group_places_.back());
    group_places_.push_back(group_places_.back() + groups[group + 1] - groups[group]);
  }
  for (size_t i = 0; i < dealings.size(); ++i) {
    Layer& layer = layers_.emplace_back(Layer{deal_of(dealings[i], rows), dealings[i].batch_size});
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

// The windows of a stretch are alike in size, since a short last one would mix poorly. Where the
// places still follow the groups, each group goes whole to the window in which it starts.
BlockOrder::Window BlockOrder::window_of(size_t depth, int64_t rank, int64_t draw) const {
  const int64_t start = layers_[depth].starts[rank];
  const int64_t size = layers_[depth].starts[rank + 1] - start;
  const bool snaps = depth == 0 && !group_places_.empty();
  if (snaps)
    draw = std::max<int64_t>(std::ranges::upper_bound(group_places_, start + draw)[-1] - start, 0);
  const __int128_t count = std::max<int64_t>((size + blocks_.window / 2) / blocks_.window, 1);
  const auto edge = [&](__int128_t number) {
    const auto even = static_cast<int64_t>(number * size / count);
    return !snaps || even == 0
               ? even
               : std::min(*std::ranges::lower_bound(group_places_, start + even) - start, size);
  };
  const __int128_t number = ((draw + 1) * count - 1) / size;
  return {edge(number), edge(number + 1)};
}

size_t BlockOrder::places_of(size_t depth, int64_t rank, int64_t draw,
                             std::span<int64_t> out) const {
  if (!grouper_) return shuffled_places(depth, rank, draw, out);
  const auto [begin, end] = window_of(depth, rank, draw);
  const uint64_t key = make_key({mix(key_), depth, static_cast<uint64_t>(rank)});
  return grouper_->items({key, begin, end, layers_[depth].batch_size}, draw, out,
                         [&](int64_t first, std::span<int64_t> places, std::span<int64_t> rows) {
                           shuffled_places(depth, rank, first, places);
                           std::ranges::copy(places, rows.begin());
                           to_rows(depth, rows);
                         });
}

size_t BlockOrder::shuffled_places(size_t depth, int64_t rank, int64_t draw,
                                   std::span<int64_t> out) const {
  const auto [begin, end] = window_of(depth, rank, draw);
  const int64_t first = layers_[depth].starts[rank] + begin;
  const Permutation inside(end - begin, make_key({key_, depth, static_cast<uint64_t>(first)}),
                           true);
  out = out.first(std::min<size_t>(out.size(), end - draw));
  if (out.size() == 1) {
    out[0] = inside[draw - begin];
  } else {
    inside.fill(draw - begin, out);
  }
  for (int64_t& place : out) place += first;
  return out.size();
}

// Follows a place of one layer back to the first.
int64_t BlockOrder::first_place_of(size_t depth, int64_t place) const {
  while (depth-- > 0) {
    const Layer& layer = layers_[depth];
    const int64_t rank =
        std::ranges::upper_bound(layer.rest_starts, place) - layer.rest_starts.begin() - 1;
    const int64_t draw = layer.done[rank] + place - layer.rest_starts[rank];
    // Windows that were not begun keep their blocks whole.
    place = layer.starts[rank] + draw;
    if (window_of(depth, rank, draw).begin < layer.done[rank])
      places_of(depth, rank, draw, std::span(&place, 1));
  }
  return place;
}

void BlockOrder::to_rows(size_t depth, std::span<int64_t> places) const {
  if (depth > 0) {
    for (int64_t& place : places) place = first_place_of(depth, place);
  }
  if (group_places_.empty()) {
    for (int64_t& place : places) {
      if (const int64_t block = place / blocks_.rows; block < rows_ / blocks_.rows) {
        place += (block_permutation_[block] - block) * blocks_.rows;
      }
      place = (place + rotation_) % rows_;
    }
    return;
  }
  const auto [least, most] = std::ranges::minmax(places);
  const size_t low = std::ranges::upper_bound(group_places_, least) - group_places_.begin() - 1;
  const size_t high = std::ranges::upper_bound(group_places_, most) - group_places_.begin();
  for (int64_t& place : places) {
    size_t group = low;  // A search without branches, which would be wrong half of the time.
    for (size_t count = high - low; count > 1; count -= count / 2) {
      group += group_places_[group + count / 2] <= place ? count / 2 : 0;
    }
    place += group_shifts_[group];
  }
}

void BlockOrder::rows(int64_t position, std::span<int64_t> out) const {
  const size_t depth = layers_.size() - 1;
  for (int64_t draw = layers_[depth].deal.draw_at(position, rank_); !out.empty();) {
    const std::span<int64_t> places = out.first(places_of(depth, rank_, draw, out));
    to_rows(depth, places);
    draw += std::ssize(places);
    out = out.subspan(places.size());
  }
}

int64_t BlockOrder::window_end(int64_t position) const {
  const Deal& deal = layers_.back().deal;
  return deal.position_of(window_of(layers_.size() - 1, rank_, deal.draw_at(position, rank_)).end,
                          rank_);
}

}  // namespace headrace
