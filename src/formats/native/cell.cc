#include "formats/native/cell.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace headrace::native {

using Form = Cell::Form;

int64_t Cell::tile_columns() const { return divide_up<int64_t>(shape[1], tile.width); }

Piece Cell::tile_piece(int64_t index) const {
  return WireReader(bytes.subspan(index * sizeof(Piece)), {}).get<Piece>();
}

std::pair<uint64_t, uint64_t> Cell::tile_range() const {
  const Piece last = tile_piece(std::ssize(bytes) / static_cast<int64_t>(sizeof(Piece)) - 1);
  return {tile_piece(0).offset, last.offset + last.size};
}

Value::Kind value_kind(const Field& field) {
  switch (field.kind) {
    case Field::Kind::kImage:
      return Value::Kind::kImage;
    case Field::Kind::kText:
      return Value::Kind::kText;
    case Field::Kind::kBytes:
      return Value::Kind::kBytes;
    case Field::Kind::kJson:
      return Value::Kind::kJson;
    default:
      return Value::Kind::kArray;
  }
}

bool takes_shape(const Field& field, const Shape& shape) {
  double bytes = static_cast<double>(size_of(field.dtype));
  for (const int64_t extent : shape) bytes *= static_cast<double>(std::max<int64_t>(extent, 1));
  if (bytes >= kMaxReadSize) return false;
  const size_t rank = shape.size();
  switch (field.kind) {
    case Field::Kind::kImage:
      return rank == 3 && shape[2] == field.channels && shape.elements() > 0;
    case Field::Kind::kMask:
      return rank == 2 || rank == 3;
    case Field::Kind::kKeypoints:
      return (rank == 2 || rank == 3) && (shape[rank - 1] == 2 || shape[rank - 1] == 3);
    default:
      return std::ranges::equal(field.shape, shape, [](int64_t wanted, int64_t given) {
        return wanted == given || wanted == Shape::kRagged;
      });
  }
}

std::optional<size_t> dense_bytes(const Field& field) {
  if (!field.dense()) return std::nullopt;
  const size_t bytes = field.shape.elements() * size_of(field.dtype);
  return bytes > 0 && bytes <= kMaxInlineBytes ? std::optional(bytes) : std::nullopt;
}

void put_cell(Bytes& out, const Cell& cell) {
  if (cell.form == Form::kMissing) return;
  put<uint8_t>(out, cell.form);
  put<uint8_t>(out, cell.shape.size());
  for (const int64_t extent : cell.shape) put<uint32_t>(out, extent);
  if (cell.form == Form::kTiles) {
    put<uint32_t>(out, cell.tile.height);
    put<uint32_t>(out, cell.tile.width);
  } else if (cell.form == Form::kImageFile) {
    put<uint8_t>(out, cell.transposed);
    put<uint32_t>(out, cell.seek_point_bytes);
  }
  if (cell.form == Form::kPiece || cell.form == Form::kImageFile) put<Piece>(out, cell.piece);
  put_bytes(out, cell.bytes);
}

Cell decode_cell(ByteView bytes, const Field& field, const std::string& path) {
  Cell cell;
  if (bytes.empty()) return cell;
  WireReader in(bytes, path);
  cell.form = in.get<Form>();
  const auto rank = in.get<uint8_t>();
  in.require(cell.form < Form::kMissing && rank < Shape::kMaxRank, "a cell has an unknown form");
  for (int axis = 0; axis < rank; ++axis) cell.shape.push_back(in.get<uint32_t>());

  if (cell.form == Form::kImageFile) {
    cell.transposed = in.get<uint8_t>() != 0;
    cell.seek_point_bytes = in.get<uint32_t>();
    cell.piece = in.get<Piece>();
    in.require(field.kind == Field::Kind::kImage && field.channels % 2 == 1 && rank == 2 &&
                   cell.piece.size == cell.piece.plain_size &&
                   cell.seek_point_bytes <= cell.piece.size,
               "a cell is no image of its column");
    return cell;
  }
  in.require(takes_shape(field, cell.shape), "a cell has a shape that its column does not take");
  if (cell.form == Form::kTiles) {
    const auto height = in.get<int32_t>();
    cell.tile = {in.get<int32_t>(), height};
    cell.bytes = in.rest();
    in.require(rank >= 2 && cell.shape.elements() > 0 && cell.tile.width > 0 && height > 0 &&
                   cell.bytes.size() == divide_up<size_t>(cell.shape[0], height) *
                                            cell.tile_columns() * sizeof(Piece),
               "the tiles of a cell do not cover it");
    return cell;
  }
  if (cell.form == Form::kPiece) cell.piece = in.get<Piece>();
  cell.bytes = in.rest();
  const size_t size = cell.form == Form::kPiece ? cell.piece.plain_size : cell.bytes.size();
  in.require(!Value{.kind = value_kind(field)}.is_array() ||
                 size == cell.shape.elements() * size_of(field.dtype),
             "a cell's size does not fit its shape");
  return cell;
}

}  // namespace headrace::native
