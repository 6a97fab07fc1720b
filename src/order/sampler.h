#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "headrace/order.h"
#include "order/block_order.h"
#include "order/progress.h"

namespace headrace {

// One use of one row.
struct Draw {
  int64_t row = 0;
  uint64_t key = 0;  // From which all its random numbers follow.
};

// Says which row stands at each position of an epoch.
class Sampler {
 public:
  class Epoch {
   public:
    [[nodiscard]] int64_t number() const { return number_; }
    // All three take positions of this rank; `rows` those of one batch, and `window_end` only under
    // a shuffle of blocks.
    [[nodiscard]] Draw draw(int64_t position) const;
    void rows(int64_t position, std::span<int64_t> out) const;
    [[nodiscard]] int64_t window_end(int64_t position) const {
      return blocks_->window_end(position);
    }
    // The row to try when `attempt` earlier ones for this position have failed, counted from 0.
    // It is one that the epoch could have drawn.
    [[nodiscard]] Draw stand_in(int64_t position, int64_t attempt) const;

   private:
    friend class Sampler;
    Epoch(const Sampler& sampler, uint64_t seed, int64_t number);
    [[nodiscard]] Draw ungrouped(int64_t position) const;

    const Sampler* sampler_;
    int64_t number_;
    uint64_t key_;
    Permutation permutation_;
    std::shared_ptr<const BlockOrder> blocks_;
    std::shared_ptr<Grouper> grouper_;  // Unless `blocks_` does the grouping.
    int64_t grouped_batch_ = 0;         // Of all ranks together.
  };

  // Checks the options, and throws Error. `groups` are as for BlockOrder.
  Sampler(int64_t rows, const OrderOptions& options, std::vector<int64_t> groups = {});

  // Adds this loader's dealing to a place, if the order depends on it and it is not there yet.
  [[nodiscard]] Progress::Place dealt(Progress::Place place,
                                      const std::optional<Blocks>& blocks) const;
  // `start` comes from `dealt`. The sampler must outlive the result.
  [[nodiscard]] Epoch epoch(uint64_t seed, const Progress::Place& start,
                            const std::optional<Blocks>& blocks = {}) const;

  [[nodiscard]] int64_t rows() const { return rows_; }
  [[nodiscard]] int64_t epoch_size() const { return epoch_size_; }
  [[nodiscard]] std::string_view kind() const;
  [[nodiscard]] uint64_t weights_fingerprint() const { return weights_fingerprint_; }

 private:
  [[nodiscard]] int64_t draw_freely(uint64_t key) const;

  int64_t rows_;
  int64_t epoch_size_;
  std::vector<int64_t> groups_;
  Dealing dealing_;
  int rank_;
  bool shuffle_;
  bool replacement_;
  std::vector<double> cumulative_weights_;
  std::shared_ptr<const std::vector<double>> group_by_;
  uint64_t weights_fingerprint_ = 0;
};

}  // namespace headrace
