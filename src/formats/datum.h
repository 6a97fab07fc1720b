#pragma once

#include <vector>

#include "headrace/dataset.h"

namespace headrace {

// The columns of Caffe's Datum messages, by the first of them. Empty if that is none.
std::vector<Column> datum_columns(const SourcePtr& messages, ByteView first);

}  // namespace headrace
