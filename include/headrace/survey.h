#pragma once

#include <vector>

#include "headrace/dataset.h"
#include "headrace/error.h"

namespace headrace {

struct Survey {
  std::vector<SampleError> unreadable;
  // Groups of rows whose images have the same stored bytes. Without images, all values count.
  std::vector<std::vector<int64_t>> duplicates;
};

// Reads every row and decodes every image to its end, on all cores. All is in the order of the
// rows.
Survey survey(const Dataset& dataset, const ProgressCallback& progress = {});

}  // namespace headrace
