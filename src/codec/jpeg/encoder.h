#pragma once

#include "headrace/value.h"

namespace headrace::jpeg {

// Height x width x 1 or 3 channels of uint8, as a baseline file with chroma at 4:2:0.
Value encode(const Value& image, int quality);

}  // namespace headrace::jpeg
