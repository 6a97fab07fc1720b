#pragma once

#include <memory>

#include "formats/native/shard.h"
#include "headrace/source.h"

namespace headrace::native {

// The tiles of a cell of that form.
// `fetched` is empty, or else the bytes of the cell's `tile_range`, which must outlive the result.
std::shared_ptr<const Tiles> stored_tiles(std::shared_ptr<const Shard> shard, Shard::Found cell,
                                          const ColumnSpec& column, ByteView fetched = {});

}  // namespace headrace::native
