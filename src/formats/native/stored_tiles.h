#pragma once

#include <memory>

#include "formats/native/shard.h"
#include "headrace/source.h"

namespace headrace::native {

// The tiles of a cell of that form.
std::shared_ptr<const Tiles> stored_tiles(std::shared_ptr<const Shard> shard, Shard::Found cell,
                                          const ColumnSpec& column);

}  // namespace headrace::native
