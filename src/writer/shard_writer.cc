#include "writer/shard_writer.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"

namespace headrace::native {
namespace {

using Form = Cell::Form;

constexpr size_t kMinTiledBytes = size_t{1} << 20;
constexpr size_t kTileBytes = size_t{256} << 10;
// Seek points add at most this share to a shard's images. Files for which they would cost more are
// so short that their points are quickly found.
constexpr double kSeekPointShare = 0.035;

// Square, unless the array is too narrow or too flat for that.
Size tile_size(Size whole, size_t item_bytes) {
  const int items = static_cast<int>(std::max<size_t>(kTileBytes / item_bytes, 1));
  const int side = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::sqrt(items))));
  if (whole.width < side) return {whole.width, items / whole.width};
  if (whole.height < side) return {items / whole.height, whole.height};
  return {side, side};
}

}  // namespace

ShardWriter::ShardWriter(const Catalog& catalog, std::string name, const Schema& columns)
    : columns_(columns),
      entry_{.name = std::move(name), .columns = static_cast<uint32_t>(columns.size())},
      path_(catalog.shard_path(entry_.name)),
      upload_(catalog.store().upload(path_, path_ + ".draft")) {
  for (const ColumnSpec& column : columns) pages_.emplace_back(column.field);
  write(bytes_of(kShardMagic));
}

void ShardWriter::write(ByteView bytes) {
  upload_->write(bytes);
  offset_ += bytes.size();
}

Piece ShardWriter::store(ByteView plain, Compression compression) {
  const ByteView stored = compress(plain, compression, compressed_);
  const Piece piece{offset_, static_cast<uint32_t>(stored.size()),
                    static_cast<uint32_t>(plain.size()), hash64(stored)};
  write(stored);
  return piece;
}

Cell ShardWriter::store_image_file(ByteView file, const ImageFacts& facts) {
  Cell cell{.form = Form::kImageFile,
            .shape = {facts.header.size.height, facts.header.size.width},
            .transposed = facts.header.orientation.transpose};
  const size_t points = facts.seek_points.size();
  image_bytes_ += file.size();
  if (points > 0 && file.size() + points < kMaxReadSize &&
      static_cast<double>(seek_point_bytes_ + points) <=
          kSeekPointShare * static_cast<double>(image_bytes_)) {
    seek_point_bytes_ += cell.seek_point_bytes = static_cast<uint32_t>(points);
    gathered_.assign(file.begin(), file.end());
    put_bytes(gathered_, facts.seek_points);
    file = gathered_;
  }
  cell.piece = store(file, Compression::kRaw);
  return cell;
}

Cell ShardWriter::store_tiles(const Value& array, Compression compression) {
  const Box whole{0, 0, static_cast<int>(array.shape[1]), static_cast<int>(array.shape[0])};
  const size_t item = array.bytes.size() / whole.size().pixels();
  const Size size = tile_size(whole.size(), item);
  tile_pieces_.clear();
  for (int64_t top = 0; top < whole.height; top += size.height) {
    for (int64_t left = 0; left < whole.width; left += size.width) {
      const size_t width = std::min<int64_t>(size.width, whole.width - left);
      gathered_.clear();
      for (int64_t y = top; y < std::min<int64_t>(top + size.height, whole.height); ++y) {
        put_bytes(gathered_, array.bytes.subspan((y * whole.width + left) * item, width * item));
      }
      put<Piece>(tile_pieces_, store(gathered_, compression));
    }
  }
  return {.form = Form::kTiles, .shape = array.shape, .bytes = tile_pieces_, .tile = size};
}

void ShardWriter::add(size_t column, const Value& value, const ImageFacts& facts) {
  const Compression compression = columns_[column].compression;
  Cell cell;
  if (value.is_array()) cell.shape = value.shape;
  if (value.kind == Value::Kind::kEncodedImage) {
    cell = store_image_file(value.bytes, facts);
  } else if (value.bytes.size() > kMinTiledBytes && cell.shape.size() >= 2) {
    cell = store_tiles(value, compression);
  } else if (value.bytes.size() > kMaxInlineBytes) {
    cell.form = Form::kPiece;
    cell.piece = store(value.bytes, compression);
  } else if (value.kind != Value::Kind::kMissing) {
    cell.form = Form::kInline;
    cell.bytes = value.bytes;
  }
  page_bytes_ += pages_[column].add(cell);
  if (column + 1 == columns_.size()) ++entry_.rows;
}

void ShardWriter::add_all(size_t column, ByteView values) {
  const size_t row_bytes = dense_bytes(columns_[column].field).value_or(1);
  pages_[column].add_all(values, row_bytes);
  page_bytes_ += values.size();
  if (column + 1 == columns_.size()) entry_.rows += static_cast<int64_t>(values.size() / row_bytes);
}

ShardEntry ShardWriter::finish() {
  Footer footer(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    for (const PageBuilder::Page& page : pages_[i].finish()) {
      footer[i].push_back({0, page.rows, page.dense, store(page.bytes, columns_[i].compression)});
    }
  }
  entry_.footer = store(encode(footer), Compression::kRaw);
  write(bytes_of_items(std::span(&entry_.footer, 1)));
  // A retried link may find its own first try, and no other writer uses the name.
  static_cast<void>(upload_->create());
  return entry_;
}

}  // namespace headrace::native
