#include "formats/native/stored_tiles.h"

#include <algorithm>
#include <future>

#include "base/machine.h"
#include "base/waiting.h"

namespace headrace::native {
namespace {

class StoredTiles final : public Tiles {
 public:
  StoredTiles(std::shared_ptr<const Shard> shard, Shard::Found cell, const ColumnSpec& column,
              ByteView fetched)
      : Tiles({value_kind(column.field), column.field.dtype, cell.shape, {}, nullptr}),
        shard_(std::move(shard)),
        cell_(std::move(cell)),
        compression_(column.compression),
        fetched_(fetched) {}

  // A caller that reads by itself leaves other cores idle, so one of them takes the lower half.
  void read(const Box& box, uint8_t* out, size_t stride) const override {
    constexpr size_t kWorthAThread = size_t{2} << 20;
    static const bool has_cores = usable_cores() > 1;
    const int middle =
        (box.y + (box.height + cell_.tile.height) / 2) / cell_.tile.height * cell_.tile.height;
    if (box.size().pixels() * item_bytes() < kWorthAThread || middle <= box.y ||
        middle >= box.bottom() || is_worker_thread() || shard_->store().remote() || !has_cores) {
      return read_alone(box, out, stride);
    }
    std::future<void> lower = std::async([&] {
      read_alone({box.x, middle, box.width, box.bottom() - middle}, out + (middle - box.y) * stride,
                 stride);
    });
    read_alone({box.x, box.y, box.width, middle - box.y}, out, stride);
    lower.get();
  }

 private:
  void read_alone(const Box& box, uint8_t* out, size_t stride) const {
    const auto [width, height] = cell_.tile;
    const size_t item = item_bytes();
    PieceReader reader(shard_->store(), shard_->path());
    reader.lend(cell_.tile_range().first, fetched_);
    for (int row = box.y / height; row <= (box.bottom() - 1) / height; ++row) {
      const Piece last = cell_.tile_piece(row * cell_.tile_columns() + (box.right() - 1) / width);
      for (int column = box.x / width; column <= (box.right() - 1) / width; ++column) {
        Box tile{column * width, row * height};
        tile.width = std::min(width, whole().width - tile.x);
        tile.height = std::min(height, whole().height - tile.y);
        const Piece piece = cell_.tile_piece(row * cell_.tile_columns() + column);
        if (piece.plain_size != tile.size().pixels() * item) {
          fail_damaged(shard_->path(), "a tile's size does not fit its place");
        }
        const uint8_t* from = reader.read(piece, compression_, last.offset + last.size).data();
        const Box part = intersect(box, tile);
        for (int y = part.y; y < part.bottom(); ++y) {
          std::copy_n(from + (size_t{1} * (y - tile.y) * tile.width + part.x - tile.x) * item,
                      part.width * item, out + (y - box.y) * stride + (part.x - box.x) * item);
        }
      }
    }
  }

  std::shared_ptr<const Shard> shard_;
  Shard::Found cell_;
  Compression compression_;
  ByteView fetched_;
};

}  // namespace

std::shared_ptr<const Tiles> stored_tiles(std::shared_ptr<const Shard> shard, Shard::Found cell,
                                          const ColumnSpec& column, ByteView fetched) {
  return std::make_shared<StoredTiles>(std::move(shard), std::move(cell), column, fetched);
}

}  // namespace headrace::native
