// Deleting rows and adding columns. Neither touches a shard that exists.

#include <algorithm>

#include "base/hash.h"
#include "dataset/sample_reader.h"
#include "formats/native/deletions.h"
#include "headrace/writer.h"
#include "writer/transaction.h"

namespace headrace {

using namespace native;

int64_t delete_rows(const Location& location, std::vector<int64_t> rows,
                    std::optional<int64_t> version) {
  const auto catalog = std::make_shared<const Catalog>(location);
  const Manifest base = catalog->open(version);
  Deletions deletions(catalog, base);
  for (int64_t& row : rows) row = checked_row(row, base.commit.rows);
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  if (rows.empty()) return base.commit.version;

  std::vector<Deletions::Run> runs;
  for (const int64_t row : rows) {
    const int64_t slot = deletions.slot_of(row);
    if (runs.empty() || runs.back().end_slot() != slot) runs.push_back({slot, 0});
    ++runs.back().count;
  }
  static_cast<void>(deletions.add(runs));  // The slot of a row is not yet deleted.

  const Schema schema = Deletions::schema();
  Transaction transaction(catalog);
  for (const Deletions::Run& run : runs) {
    const ByteView bytes = bytes_of_items(std::span(&run, 1));
    transaction.add(schema, 0, {Value::Kind::kArray, DType::kInt64, {2}, bytes, nullptr}, {});
  }
  const std::vector<ShardEntry> shards = transaction.finish_shards();
  const auto change = [&](Manifest& manifest) {
    manifest.commit.rows -= std::ssize(rows);
    manifest.deletions.insert(manifest.deletions.end(), shards.begin(), shards.end());
    std::erase_if(manifest.shards, [&](const ShardEntry& shard) {
      return deletions.covers(shard.first_slot, shard.end_slot());
    });
  };
  return transaction.commit(Operation::kDeleteRows, base.commit, change).version;
}

int64_t add_column(const Location& location, const ColumnSpec& column, const ValueColumn& values,
                   std::optional<int64_t> version) {
  const auto catalog = std::make_shared<const Catalog>(location);
  const Manifest base = catalog->open(version);
  Schema all = base.schema;
  all.push_back(column);
  check_storable(all);
  const int64_t rows = base.commit.rows;
  if (values.size() != rows) {
    fail_argument("column '{}' has {} rows, but version {} of {} has {}", column.name,
                  values.size(), base.commit.version, catalog->root(), rows);
  }

  // Deleted slots get zeros where a missing value would keep the page from being dense.
  const Bytes zeros(dense_bytes(column.field).value_or(0));
  const Value filler{zeros.empty() ? Value::Kind::kMissing : Value::Kind::kArray,
                     column.field.dtype, column.field.shape, zeros, nullptr};
  const Deletions deletions(catalog, base);
  const Schema schema = {column};
  Transaction transaction(catalog);
  Fitter fitter(true);
  ImageFacts facts;
  for (int64_t row = 0, slot = 0; row < rows; ++row, ++slot) {
    for (const int64_t own = deletions.slot_of(row); slot < own; ++slot) {
      transaction.add(schema, 0, filler, facts);
    }
    const Value value = values[row];
    fitter.check_given(column, value, facts, row);
    transaction.add(schema, 0, value, facts);
  }
  const std::vector<ShardEntry> shards = transaction.finish_shards();
  const auto change = [&](Manifest& manifest) {
    for (const ShardEntry& shard : shards) {
      manifest.shards.emplace_back(shard).first_column = manifest.schema.size();
    }
    manifest.schema.push_back(column);
  };
  return transaction.commit(Operation::kAddColumn, base.commit, change).version;
}

}  // namespace headrace
