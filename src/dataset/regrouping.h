#pragma once

#include "headrace/dataset.h"

namespace headrace {

// Whether it is a table of small values on a disk, whose pages do not fit the cache of blocks. A
// random row of it costs a page for each column.
bool is_large_table(const Dataset& dataset);

// The same values, as groups of neighbouring rows that are read a column at a time.
Dataset in_groups(const Dataset& table);

}  // namespace headrace
