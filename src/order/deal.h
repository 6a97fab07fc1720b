#pragma once

#include <cstdint>

#include "headrace/order.h"

namespace headrace {

// Deals the positions [start, end) of an epoch to steps and ranks. The ranks' batches of one step
// are one run of positions, so after any step the positions done are a prefix. Dealing anew from
// there gives the same batches.
class Deal {
 public:
  struct Range {
    int64_t begin = 0;
    int64_t end = 0;

    [[nodiscard]] int64_t size() const { return end - begin; }
  };

  // Throws Error if the steps cannot be even and are asked to be.
  Deal(const OrderOptions& options, int64_t start, int64_t end);

  // Of this rank.
  [[nodiscard]] int64_t steps() const { return steps_; }
  [[nodiscard]] Range batch(int64_t step) const { return batch(step, rank_); }
  // Of all ranks together.
  [[nodiscard]] int64_t all_steps() const { return all_steps_; }
  [[nodiscard]] Range all_batches(int64_t step) const;
  // The steps that end at a position, if one does.
  [[nodiscard]] std::optional<int64_t> steps_before(int64_t position) const;

  // Each rank numbers its own draws from 0.
  [[nodiscard]] int64_t draws_before(int64_t step, int64_t rank) const;
  [[nodiscard]] int64_t draw_at(int64_t position, int64_t rank) const;
  // Past the last position, if the rank has no such draw.
  [[nodiscard]] int64_t position_of(int64_t draw, int64_t rank) const;

 private:
  [[nodiscard]] Range batch(int64_t step, int64_t rank) const;
  [[nodiscard]] int64_t step_at(int64_t position) const;

  int64_t rank_;
  int64_t world_size_;
  int64_t stride_;
  int64_t start_;
  int64_t end_;
  int64_t all_steps_;
  int64_t last_begin_;  // Of the last step, which may have taken samples from the one before.
  int64_t steps_;
};

// For one that comes from a state. Throws Error if no epoch of that size can have it.
void check_dealing(const Dealing& dealing, int64_t epoch_size);

}  // namespace headrace
