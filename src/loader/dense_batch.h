#pragma once

#include "dataset/supply.h"
#include "loader/shared.h"
#include "order/deal.h"

namespace headrace {

// Whether batches are only numbers and texts, and need no work by sample.
bool makes_dense_batches(const Loader::Shared& shared);

// Gathers such a batch, column by column, from the indexes `first` on. Returns false, and has taken
// nothing, if its samples must be looked at one by one after all, as when one is bad.
bool gather_dense_batch(Loader::Shared& shared, GroupAhead& groups, int64_t first, int64_t size,
                        Batch& batch);

// The same for a data set whose rows are not in groups.
bool take_dense_batch(const Loader::Shared& shared, const Sampler::Epoch& epoch,
                      Deal::Range positions, Batch& batch);

}  // namespace headrace
