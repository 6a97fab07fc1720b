#pragma once

#include <vector>

#include "formats/reading/wire.h"
#include "headrace/dataset.h"

namespace headrace::native {

// For each column, its values in some rows, end to end, if they are numbers that need no check and
// can be read all at once. The others are empty, and so are those that a fault keeps from being
// read.
std::vector<Bytes> plain_numbers(const Dataset& dataset, int64_t begin, int64_t end);

}  // namespace headrace::native
