#pragma once

#include <memory>

#include "dataset/supply.h"
#include "loader/shared.h"
#include "order/deal.h"

namespace headrace {

// The steps `first_step`, `first_step + stride` and so on, of one rank.
struct Steps {
  Deal deal;
  Sampler::Epoch epoch;
  int64_t first_step;
  int64_t stride;
  int64_t batch_size;  // No batch is larger.
  std::optional<Blocks> blocks;

  // For the transforms of a whole batch.
  [[nodiscard]] Occasion occasion(int64_t step) const {
    return {mix(epoch.draw(deal.batch(step).begin).key), epoch.number()};
  }
};

// Reads ahead for the samples of some steps, from one of them on. Their indexes count `batch_size`
// for each of these steps. `shared` must outlive the result.
std::unique_ptr<Supply> supply_for(const Loader::Shared& shared, const Steps& steps,
                                   int64_t first_index);

}  // namespace headrace
