// gzip and zlib streams, read from their start or from the middle.

#pragma once

#include <zlib.h>

#include <string>
#include <vector>

#include "headrace/bytes.h"

namespace headrace {

// A place between two deflate blocks, with all that inflating needs to go on from there.
struct Restart {
  uint64_t plain_offset = 0;
  uint64_t stored_offset = 0;
  int bits = 0;  // Of the byte before that offset, which are still to be read.
  std::string window = {};
};

inline bool starts_gzip(ByteView bytes) { return text_of(bytes).starts_with("\x1F\x8B\x08"); }

// Takes one gzip member after another, or one zlib stream.
class Inflater {
 public:
  // `name` is for messages.
  explicit Inflater(std::string name);
  // Its input then starts at the offset of the restart. The checksum of that member is not
  // verified.
  Inflater(std::string name, const Restart& restart, uint8_t byte_before);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  // Advances both, until one of them is used up. Throws an Error with the offset if the data is
  // damaged or inflates past its limit. Adds to `restarts` every few megabytes, if it is given.
  void run(ByteView& in, std::span<uint8_t>& out, std::vector<Restart>* restarts = nullptr);
  // Throws Error unless the input may end here.
  void check_end() const;

 private:
  void begin(int window_bits);
  void note_restart(std::vector<Restart>& restarts);

  std::string name_;
  z_stream stream_{};
  uint64_t stored_ = 0;
  uint64_t plain_ = 0;
  bool raw_ = false;
  bool between_members_ = false;
  size_t trailer_left_ = 0;
};

// A whole stream that holds one value.
std::vector<uint8_t> inflate_value(ByteView stored, const std::string& name);

}  // namespace headrace
