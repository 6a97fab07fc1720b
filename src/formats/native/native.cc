#include "formats/native/native.h"

#include <algorithm>
#include <cstring>

#include "base/hash.h"
#include "base/known_size.h"
#include "formats/formats.h"
#include "formats/native/deletions.h"
#include "formats/native/stored_tiles.h"

namespace headrace::native {
namespace {

using Form = native::Cell::Form;

struct Version {
  Commit commit;
  std::shared_ptr<const Schema> schema;
  Deletions deletions;
  std::vector<std::shared_ptr<const Shard>> shards;
};

class StoredColumn final : public Source {
 public:
  StoredColumn(std::shared_ptr<const Version> version, size_t column)
      : version_(std::move(version)), column_(column), spec_((*version_->schema)[column]) {
    double bytes = 0;
    double rows = 0;
    for (const auto& shard : version_->shards) {
      if (!shard->entry().has_column(column)) continue;
      shards_.push_back(shard);
      ends_.push_back(shard->entry().end_slot());
      bytes += static_cast<double>(shard->entry().footer.offset);
      rows += static_cast<double>(shard->entry().rows);
      traits_.remote = shard->store().remote();
    }
    traits_.row_bytes =
        static_cast<uint64_t>(std::min<double>(bytes / std::max(rows, 1.0), kMaxReadSize));
    traits_.paged = spec_.field.kind != Field::Kind::kImage &&
                    traits_.row_bytes <= kPagedBytes * version_->schema->size();
  }

  [[nodiscard]] int64_t size() const override { return version_->commit.rows; }
  [[nodiscard]] uint64_t fingerprint() const override {
    return hash64(bytes_of(version_->commit.id), column_);
  }

  [[nodiscard]] Traits traits() const override { return traits_; }

  [[nodiscard]] bool copy_all(std::span<uint8_t> out) const override { return copy_run(0, out); }

  [[nodiscard]] bool copy_rows(std::span<const int64_t> rows,
                               std::span<uint8_t> out) const override {
    const std::optional<size_t> row_bytes = dense_bytes(spec_.field);
    if (!row_bytes || traits_.remote) return false;
    const auto apart = [](int64_t row, int64_t next) { return next != row + 1; };
    if (std::ranges::adjacent_find(rows, apart) == rows.end()) return copy_run(rows.front(), out);
    for (size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
      if (!copy_some(rows.subspan(first, std::min(kRowsAtOnce, rows.size() - first)), *row_bytes,
                     out.data() + first * *row_bytes)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] Prepared prepare(int64_t row) const override {
    const Place place = find(row);
    return place.shard == nullptr ? Prepared{} : (*place.shard)->prepare(column_, place.row);
  }

  [[nodiscard]] const Store* describe(int64_t row, Extent& extent) const override {
    if (dense_bytes(spec_.field)) return nullptr;
    const Place place = find(row);
    const Shard::Found cell = cell_at(place);
    if (cell.form == Form::kTiles && traits_.remote) {
      const auto [begin, end] = cell.tile_range();
      extent.offset = begin;
      extent.size = std::min(end - begin, kMaxReadSize);
    } else if (cell.form == Form::kPiece || cell.form == Form::kImageFile) {
      extent.offset = cell.piece.offset;
      extent.size = cell.piece.size;
    } else {
      return nullptr;
    }
    extent.path = (*place.shard)->path();
    return &(*place.shard)->store();
  }

  [[nodiscard]] Value value(int64_t row, ByteView fetched) const override {
    const Place place = find(row);
    Shard::Found cell = cell_at(place);
    if (cell.form == Form::kMissing) return {};
    if (cell.form == Form::kTiles) {
      const auto tiles = stored_tiles(*place.shard, std::move(cell), spec_, fetched);
      return tiles->crop(tiles->whole());
    }
    Value value{value_kind(spec_.field), spec_.field.dtype, cell.shape, cell.bytes, nullptr};
    if (cell.form == Form::kInline) return value.copy();  // The page may leave the cache.
    thread_local Scratch<uint8_t> room;
    value.bytes = unpack(cell.piece, fetched, spec_.compression, (*place.shard)->path(), room);
    if (cell.form == Form::kPiece) return cell.piece.compressed() ? value.copy() : value;
    return {.kind = Value::Kind::kEncodedImage,
            .bytes = value.bytes.first(value.bytes.size() - cell.seek_point_bytes),
            .seek_points = value.bytes.last(cell.seek_point_bytes)};
  }

  [[nodiscard]] std::shared_ptr<const Tiles> tiles(int64_t row) const override {
    const Place place = find(row);
    Shard::Found cell = cell_at(place);
    return cell.form == Form::kTiles ? stored_tiles(*place.shard, std::move(cell), spec_) : nullptr;
  }

  [[nodiscard]] std::optional<ImageHeader> image_header(int64_t row) const override {
    const Shard::Found cell = cell_at(find(row));
    if (cell.shape.size() < 2) return std::nullopt;
    return ImageHeader{{static_cast<int>(cell.shape[1]), static_cast<int>(cell.shape[0])},
                       spec_.field.channels,
                       {.transpose = cell.transposed}};
  }

  [[nodiscard]] std::string location(int64_t row) const override {
    const Place place = find(row);
    return place.shard == nullptr ? "" : (*place.shard)->path();
  }

 private:
  static constexpr size_t kRowsAtOnce = 1024;

  // Fills `out` from `row` on. Remote pages are better read many at a time.
  [[nodiscard]] bool copy_run(int64_t row, std::span<uint8_t> out) const {
    const std::optional<size_t> row_bytes = dense_bytes(spec_.field);
    if (!row_bytes || traits_.remote) return false;
    while (!out.empty()) {
      const Place place = find(row);
      if (place.shard == nullptr) return false;
      const Shard& shard = **place.shard;
      const int64_t count =
          std::min({static_cast<int64_t>(out.size() / *row_bytes),
                    version_->deletions.neighbours(row), shard.entry().rows - place.row});
      if (!shard.copy_dense(column_, place.row, out.first(count * *row_bytes))) return false;
      out = out.subspan(count * *row_bytes);
      row += count;
    }
    return true;
  }

  // It finds each page once, since that takes a lock. Then it copies all values in
  // one loop, so that their misses of the CPU's cache overlap.
  [[nodiscard]] bool copy_some(std::span<const int64_t> rows, size_t row_bytes,
                               uint8_t* out) const {
    struct Held {
      int64_t first_slot = 0;
      uint64_t rows = 0;
      std::shared_ptr<const Bytes> bytes;
    };
    std::vector<Held> pages;
    std::vector<std::pair<int64_t, size_t>> order(rows.size());  // Slots, with their places.
    for (size_t i = 0; i < rows.size(); ++i) order[i] = {version_->deletions.slot_of(rows[i]), i};
    if (!std::ranges::is_sorted(rows)) std::ranges::sort(order);
    std::vector<const uint8_t*> values(rows.size());
    for (const auto& [slot, i] : order) {
      if (pages.empty() ||
          static_cast<uint64_t>(slot - pages.back().first_slot) >= pages.back().rows) {
        const Place place = find(rows[i]);
        if (place.shard == nullptr) return false;
        auto [entry, bytes] = (*place.shard)->page(column_, place.row);
        if (!entry.dense) return false;
        pages.push_back({slot - place.row + entry.first_row, entry.rows, std::move(bytes)});
      }
      values[i] = pages.back().bytes->data() + (slot - pages.back().first_slot) * row_bytes;
    }
    with_size(row_bytes, [&](auto bytes) {
      for (size_t i = 0; i < values.size(); ++i) std::memcpy(out + i * bytes, values[i], bytes);
    });
    return true;
  }

  struct Place {
    const std::shared_ptr<const Shard>* shard = nullptr;  // Null if none covers the row.
    int64_t row = 0;
  };

  [[nodiscard]] Place find(int64_t row) const {
    const int64_t slot = version_->deletions.slot_of(row);
    const size_t index = std::ranges::upper_bound(ends_, slot) - ends_.begin();
    if (index == shards_.size() || slot < shards_[index]->entry().first_slot) return {};
    return {&shards_[index], slot - shards_[index]->entry().first_slot};
  }

  [[nodiscard]] Shard::Found cell_at(const Place& place) const {
    return place.shard == nullptr ? Shard::Found{} : (*place.shard)->cell(column_, place.row);
  }

  std::shared_ptr<const Version> version_;
  size_t column_;
  const ColumnSpec& spec_;
  Traits traits_{.stored = true, .packed = true};
  std::vector<std::shared_ptr<const Shard>> shards_;
  std::vector<int64_t> ends_;  // The slot after each shard.
};

}  // namespace

Dataset open_version(const std::shared_ptr<const Catalog>& catalog, const Manifest& manifest) {
  const auto version = std::make_shared<Version>(Version{
      manifest.commit, std::make_shared<const Schema>(manifest.schema), {catalog, manifest}, {}});
  for (const ShardEntry& entry : manifest.shards) {
    version->shards.push_back(
        std::make_shared<const Shard>(catalog, version->schema, entry, manifest.shards.size()));
  }
  std::vector<Column> columns;
  for (const ColumnSpec& spec : manifest.schema) {
    columns.push_back(
        {spec.name, spec.field, std::make_shared<StoredColumn>(version, columns.size())});
  }
  return Dataset(std::move(columns));
}

}  // namespace headrace::native

headrace::Dataset headrace::open_native(const Input& input, const OpenOptions& options) {
  const InputFile& folder = input.files[0];
  const auto catalog =
      std::make_shared<const native::Catalog>(folder.location.at(folder.path), true);
  return native::open_version(catalog, catalog->open(options.version));
}
