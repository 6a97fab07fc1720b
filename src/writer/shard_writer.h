#pragma once

#include <memory>
#include <vector>

#include "writer/fitting.h"
#include "writer/page_builder.h"

namespace headrace::native {

// Writes one shard, which exists only once it is whole.
class ShardWriter {
 public:
  // `columns` must outlive it.
  ShardWriter(const Catalog& catalog, std::string name, const Schema& columns);

  // Takes a value that a Fitter has passed. Each row gives every column in turn.
  void add(size_t column, const Value& value, const ImageFacts& facts);

  // In place of that, the values of a dense column for many rows, end to end, at any time.
  void add_all(size_t column, ByteView values);
  [[nodiscard]] int64_t rows() const { return entry_.rows; }
  [[nodiscard]] uint64_t bytes() const { return offset_ + page_bytes_; }

  // The caller sets the entry's first slot and first column.
  ShardEntry finish();

 private:
  Cell store_image_file(ByteView file, const ImageFacts& facts);
  Cell store_tiles(const Value& array, Compression compression);
  Piece store(ByteView plain, Compression compression);
  void write(ByteView bytes);

  const Schema& columns_;
  ShardEntry entry_;
  std::string path_;
  std::unique_ptr<Store::Upload> upload_;
  std::vector<PageBuilder> pages_;
  uint64_t offset_ = 0;
  uint64_t page_bytes_ = 0;
  uint64_t image_bytes_ = 0;
  uint64_t seek_point_bytes_ = 0;
  Bytes gathered_;
  Bytes tile_pieces_;
  Scratch<uint8_t> compressed_;
};

}  // namespace headrace::native
