#pragma once

#include <optional>

#include "formats/native/piece.h"
#include "formats/reading/wire.h"
#include "headrace/image.h"

namespace headrace::native {

// Larger values lie outside their page.
inline constexpr size_t kMaxInlineBytes = 1024;

// What a page says of one value.
struct Cell {
  enum class Form : uint8_t { kInline, kPiece, kTiles, kImageFile, kMissing };

  Form form = Form::kMissing;
  Shape shape = {};  // Of an array. For an image file: its height and width as stored.
  ByteView bytes =
      {};  // The value under kInline; the Piece of each tile, row by row, under kTiles.
  Piece piece = {};
  Size tile = {};
  bool transposed = false;        // Whether turning an image file upright swaps its sides.
  uint32_t seek_point_bytes = 0;  // They follow the file in its piece.

  [[nodiscard]] int64_t tile_columns() const;
  [[nodiscard]] Piece tile_piece(int64_t index) const;
  // From the first tile to the end of the last.
  [[nodiscard]] std::pair<uint64_t, uint64_t> tile_range() const;
};

// The kind of a field's values, apart from image files.
Value::Kind value_kind(const Field& field);
// Whether a field takes an array of this shape.
bool takes_shape(const Field& field, const Shape& shape);
// The bytes of each value, if a page can hold those of this field with nothing between them.
std::optional<size_t> dense_bytes(const Field& field);

void put_cell(Bytes& out, const Cell& cell);
// The result fits the field. Throws an Error that names `path`.
Cell decode_cell(ByteView bytes, const Field& field, const std::string& path);

}  // namespace headrace::native
