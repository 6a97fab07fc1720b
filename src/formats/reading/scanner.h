#pragma once

#include <atomic>
#include <optional>

#include "formats/reading/inflating.h"
#include "formats/reading/wire.h"
#include "headrace/input.h"

namespace headrace {

// Reads a file once from its start, inflating it if it is gzip. Offsets count the plain bytes.
class Scanner {
 public:
  // Adds the stored bytes that it passes to `done`. If `is_plain` is given, a file whose start that
  // refuses may also be zlib, and one whose start it takes is never inflated.
  Scanner(const InputFile& file, std::atomic<int64_t>& done, bool (*is_plain)(ByteView) = nullptr);

  [[nodiscard]] uint64_t offset() const { return offset_; }
  [[nodiscard]] bool compressed() const { return inflater_.has_value(); }
  // At least `count` bytes, or else all that are left. They are valid until the next call.
  ByteView peek(size_t count);
  // Both throw Error if the file ends first.
  ByteView take(uint64_t count);
  void skip(uint64_t count);

  // Throws an Error that names the file and an offset.
  [[noreturn]] void fail_at(uint64_t offset, std::string_view what) const;

  // Starts an index with what PlainBytes needs to read the file at any offset.
  [[nodiscard]] Bytes begin_index() const;

 private:
  bool fill(size_t wanted);
  ByteView read_stored(uint64_t wanted, Scratch<uint8_t>& room);
  [[noreturn]] void fail_cut(uint64_t start, uint64_t end) const;

  const InputFile& file_;
  std::atomic<int64_t>& done_;
  uint64_t stored_offset_ = 0;
  uint64_t chunk_ = 0;  // The size of the last read. It grows while nothing is skipped.
  uint64_t offset_ = 0;
  Scratch<uint8_t> buffer_;
  ByteView ahead_;  // The bytes from `offset_` on.
  std::optional<Inflater> inflater_;
  Scratch<uint8_t> stored_room_;
  ByteView stored_;
  std::vector<Restart> restarts_;
};

// A scanned file, as its plain bytes.
class PlainBytes {
 public:
  // Takes what Scanner::begin_index wrote.
  PlainBytes(InputFile file, WireReader& index);

  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] bool compressed() const { return !restarts_.empty(); }
  // Whether a read from `offset` costs less than going on from `earlier`.
  [[nodiscard]] bool restarts_between(uint64_t earlier, uint64_t offset) const;
  ByteView read(uint64_t offset, uint64_t size, Scratch<uint8_t>& room) const;

 private:
  [[nodiscard]] size_t restart_before(uint64_t offset) const;

  InputFile file_;
  std::vector<Restart> restarts_;
};

}  // namespace headrace
