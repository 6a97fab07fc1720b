#pragma once

#include "headrace/value.h"

namespace headrace {

// Text that Python's json module is likely to take, as a kJson value. Throws Error.
Value as_json(const Value& text);

}  // namespace headrace
