#include "formats/native/piece.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <climits>

#include "base/hash.h"
#include "formats/reading/wire.h"

namespace headrace::native {
namespace {

template <auto kCreate, auto kFree>
auto* context_of_thread() {
  thread_local const std::unique_ptr<std::remove_pointer_t<decltype(kCreate())>, decltype(kFree)>
      context(kCreate(), kFree);
  if (!context) throw std::bad_alloc();
  return context.get();
}

const char* chars_of(ByteView bytes) { return text_of(bytes).data(); }

}  // namespace

ByteView compress(ByteView plain, Compression compression, Scratch<uint8_t>& room) {
  constexpr int kZstdLevel = 3;
  if (compression == Compression::kRaw || plain.size() < 2 || plain.size() > LZ4_MAX_INPUT_SIZE) {
    return plain;
  }
  // Both give up if the result does not fit.
  const size_t capacity = plain.size() - 1;
  uint8_t* out = room.reset(capacity);
  size_t size = 0;
  if (compression == Compression::kLz4) {
    size = LZ4_compress_default(chars_of(plain), reinterpret_cast<char*>(out),
                                static_cast<int>(plain.size()), static_cast<int>(capacity));
  } else {
    size = ZSTD_compressCCtx(context_of_thread<&ZSTD_createCCtx, &ZSTD_freeCCtx>(), out, capacity,
                             plain.data(), plain.size(), kZstdLevel);
    if (ZSTD_isError(size) != 0) size = 0;
  }
  return size == 0 ? plain : ByteView(out, size);
}

ByteView unpack(const Piece& piece, ByteView stored, Compression compression,
                const std::string& path, Scratch<uint8_t>& room) {
  const auto require = [&](bool condition, std::string_view what) {
    if (!condition) fail_damaged(path, fmt::format("the piece at byte {} {}", piece.offset, what));
  };
  require(stored.size() == piece.size && hash64(stored) == piece.checksum, "fails its checksum");
  if (piece.size == piece.plain_size) return stored;
  require(piece.compressed() && piece.plain_size <= INT_MAX && compression != Compression::kRaw,
          "has an impossible size");
  uint8_t* out = room.reset(piece.plain_size);
  size_t size = 0;
  if (compression == Compression::kLz4) {
    size = LZ4_decompress_safe(chars_of(stored), reinterpret_cast<char*>(out),
                               static_cast<int>(piece.size), static_cast<int>(piece.plain_size));
  } else {
    size = ZSTD_decompressDCtx(context_of_thread<&ZSTD_createDCtx, &ZSTD_freeDCtx>(), out,
                               piece.plain_size, stored.data(), stored.size());
  }
  require(size == piece.plain_size, "does not decompress");
  return room.span();
}

ByteView PieceReader::read(const Piece& piece, Compression compression, uint64_t wanted_until) {
  constexpr uint64_t kRequestBytes = uint64_t{8} << 20;
  if (piece.offset < start_ || piece.offset - start_ > at_hand_.size() ||
      piece.size > at_hand_.size() - (piece.offset - start_)) {
    const uint64_t wanted =
        store_.remote() ? std::max(wanted_until, piece.offset) - piece.offset : 0;
    extent_.offset = piece.offset;
    extent_.size = std::max<uint64_t>(piece.size, std::min(wanted, kRequestBytes));
    at_hand_ = {};
    lend(piece.offset, store_.read(extent_, stored_));
  }
  return unpack(piece, at_hand_.subspan(piece.offset - start_, piece.size), compression,
                extent_.path, plain_);
}

}  // namespace headrace::native
