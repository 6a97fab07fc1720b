#pragma once

#include <functional>

#include "headrace/source.h"

namespace headrace {

// Gets a value that is not missing, and its row. The result may point into it. Throws Error.
using Conversion = std::function<Value(const Value& value, int64_t row)>;

// The values of `base`, which is no view, each converted when it is read.
SourcePtr converted(SourcePtr base, Conversion conversion);

}  // namespace headrace
