#include "order/deal.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/fail.h"

namespace headrace {

Deal::Deal(const OrderOptions& options, int64_t start, int64_t end)
    : rank_(options.rank),
      world_size_(options.world_size),
      stride_(options.batch_size * world_size_),
      start_(start),
      end_(options.drop_last ? end - (end - start) % stride_ : end),
      all_steps_(divide_up(end_ - start, stride_)),
      last_begin_(start + (all_steps_ - 1) * stride_),
      steps_(all_steps_) {
  const int64_t last_size = end_ - last_begin_;
  if (all_steps_ == 0 || last_size >= world_size_) return;
  if (!options.even_steps) {
    if (rank_ >= last_size) --steps_;
    return;
  }
  if (all_steps_ == 1 || options.batch_size == 1) {
    fail_argument(
        "{} samples{} cannot be dealt to {} ranks in an equal number of batches of 1 to {}; pass "
        "drop_last=True to leave out the last {}, or even_steps=False to let some ranks take a "
        "step fewer",
        end - start, start > 0 ? ", the rest of the epoch," : "", world_size_, options.batch_size,
        last_size);
  }
  // The last two steps share their samples evenly, since batches of one break batch norm.
  last_begin_ = end_ - (stride_ + last_size) / 2;
}

Deal::Range Deal::all_batches(int64_t step) const {
  if (step == all_steps_ - 1) return {last_begin_, end_};
  const int64_t begin = start_ + step * stride_;
  return {begin, std::min(begin + stride_, last_begin_)};
}

Deal::Range Deal::batch(int64_t step, int64_t rank) const {
  const Range all = all_batches(step);
  const int64_t each = all.size() / world_size_;
  const int64_t extra = all.size() % world_size_;
  const int64_t begin = all.begin + rank * each + std::min(rank, extra);
  return {begin, begin + each + (rank < extra ? 1 : 0)};
}

int64_t Deal::step_at(int64_t position) const {
  return position >= last_begin_ ? all_steps_ - 1 : (position - start_) / stride_;
}

std::optional<int64_t> Deal::steps_before(int64_t position) const {
  if (position == end_) return all_steps_;
  if (position < start_ || position > end_) return std::nullopt;
  const int64_t step = step_at(position);
  return all_batches(step).begin == position ? std::optional(step) : std::nullopt;
}

int64_t Deal::draws_before(int64_t step, int64_t rank) const {
  const int64_t full = std::clamp<int64_t>(all_steps_ - 2, 0, step);
  int64_t draws = full * (stride_ / world_size_);
  for (int64_t later = full; later < step; ++later) draws += batch(later, rank).size();
  return draws;
}

int64_t Deal::position_of(int64_t draw, int64_t rank) const {
  for (int64_t step = std::clamp<int64_t>(all_steps_ - 2, 0, draw / (stride_ / world_size_));
       step < all_steps_; ++step) {
    const Range own = batch(step, rank);
    if (const int64_t place = draw - draws_before(step, rank); place < own.size())
      return own.begin + place;
  }
  return end_;
}

int64_t Deal::draw_at(int64_t position, int64_t rank) const {
  const int64_t step = step_at(position);
  return draws_before(step, rank) + position - batch(step, rank).begin;
}

void check_dealing(const Dealing& dealing, int64_t epoch_size) {
  if (dealing.start < 0 || dealing.start > epoch_size || dealing.batch_size < 1 ||
      dealing.batch_size > kMaxBatchSize || dealing.world_size < 1 ||
      dealing.world_size > kMaxWorldSize) {
    fail_argument("the state is damaged: no epoch is dealt as it says");
  }
}

}  // namespace headrace
