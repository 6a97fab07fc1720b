#pragma once

#include <memory>

#include "formats/native/catalog.h"
#include "headrace/dataset.h"

namespace headrace::native {

// Reads the version's deletions, and no other shard.
Dataset open_version(const std::shared_ptr<const Catalog>& catalog, const Manifest& manifest);

}  // namespace headrace::native
