#pragma once

#include <optional>

#include "headrace/order.h"
#include "headrace/source.h"

namespace headrace {

// The blocks for a data set, or none if its order is exact. They follow from the arguments alone,
// so all ranks find the same.
std::optional<Blocks> blocks_for(const Source::Traits& traits, int64_t rows,
                                 const OrderOptions& options);

}  // namespace headrace
