#pragma once

#include <optional>

#include "headrace/dataset.h"
#include "headrace/order.h"

namespace headrace {

// The blocks for a data set, or none if its order is exact. They follow from the arguments alone,
// so all ranks find the same.
std::optional<Blocks> blocks_for(const Dataset& dataset, const OrderOptions& options);

}  // namespace headrace
