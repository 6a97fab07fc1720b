#pragma once

#include <memory>

#include "headrace/cache.h"
#include "headrace/store.h"

namespace headrace {

// Reads each object in the version in which it first saw it, through `cache` unless that is null.
// The cache keeps extents as they were asked for, however they were merged.
std::shared_ptr<const Store> pinned(std::shared_ptr<const Store> store,
                                    std::unique_ptr<Cache> cache);

}  // namespace headrace
