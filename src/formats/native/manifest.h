#pragma once

#include <string>
#include <vector>

#include "formats/native/piece.h"
#include "formats/reading/wire.h"
#include "headrace/versions.h"

namespace headrace::native {

// A slot is a row's place among all rows that were ever added, so it never changes.
struct ShardEntry {
  std::string name;
  int64_t first_slot = 0;
  int64_t rows = 0;
  uint32_t first_column = 0;
  uint32_t columns = 0;
  Piece footer = {};

  [[nodiscard]] int64_t end_slot() const { return first_slot + rows; }
  [[nodiscard]] bool has_column(size_t column) const {
    return column >= first_column && column - first_column < columns;
  }
};

// One version. A dropped one keeps only `commit`.
struct Manifest {
  Commit commit;
  std::vector<std::string> writer_features;  // None is known so far.
  int64_t slots = 0;
  Schema schema;
  // Those of one column are in order and do not overlap. A slot that none covers is missing.
  std::vector<ShardEntry> shards;
  std::vector<ShardEntry> deletions;  // See deletions.h.
};

Bytes encode(const Manifest& manifest);
// Throws an Error that names `path`.
Manifest decode_manifest(ByteView bytes, const std::string& path);

// Throws Error (kInvalidArgument) unless the format can hold these columns.
void check_storable(const Schema& schema);

}  // namespace headrace::native
