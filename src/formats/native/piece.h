#pragma once

#include <string>

#include "headrace/schema.h"
#include "headrace/store.h"

namespace headrace::native {

// Bytes of a shard that are read alone, laid out as they are stored. They are compressed if `size`
// is less than `plain_size`.
struct Piece {
  uint64_t offset = 0;
  uint32_t size = 0;
  uint32_t plain_size = 0;
  uint64_t checksum = 0;  // Of the stored bytes.

  [[nodiscard]] bool compressed() const { return size < plain_size; }
  bool operator==(const Piece&) const = default;
};
static_assert(sizeof(Piece) == 24);

// Returns what to store: `plain` itself, unless compression makes it smaller.
ByteView compress(ByteView plain, Compression compression, Scratch<uint8_t>& room);

// Checks the bytes that were read for a piece, and returns the plain ones: those same bytes, or
// else in `room`. Throws an Error that names `path`.
ByteView unpack(const Piece& piece, ByteView stored, Compression compression,
                const std::string& path, Scratch<uint8_t>& room);

// Reads the pieces of one file.
class PieceReader {
 public:
  PieceReader(const Store& store, const std::string& path) : store_(store), extent_{path} {}

  // Bytes of the file that are read already. They must outlive the reader.
  void lend(uint64_t offset, ByteView bytes) {
    start_ = offset;
    at_hand_ = bytes;
  }
  // The plain bytes, which are valid until the next call. The pieces after it, up to the offset
  // `wanted_until`, may come with the same request.
  ByteView read(const Piece& piece, Compression compression, uint64_t wanted_until = 0);

 private:
  const Store& store_;
  Extent extent_;
  uint64_t start_ = 0;
  ByteView at_hand_;
  Scratch<uint8_t> stored_;
  Scratch<uint8_t> plain_;
};

}  // namespace headrace::native
