#pragma once

#include "dataset/supply.h"
#include "loader/shared.h"

namespace headrace {

// Whether batches are only numbers that come from groups of rows, and need no work by sample.
bool makes_dense_batches(const Loader::Shared& shared);

// Gathers such a batch, column by column, from the indexes `first` on. Returns false, and has taken
// nothing, if its samples must be looked at one by one after all, as when one is missing.
bool gather_dense_batch(Loader::Shared& shared, GroupAhead& groups, int64_t first, int64_t size,
                        Batch& batch);

}  // namespace headrace
