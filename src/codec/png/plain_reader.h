#pragma once

#include <array>
#include <memory>
#include <optional>

#include "codec/interleaved.h"
#include "headrace/bytes.h"
#include "headrace/image.h"

struct inflate_state;

namespace headrace::png {

// Reads the usual kind of PNG, which has 8 bits a sample and no interlacing, into libpng's pixels.
// It inflates in one call, and restores only the pixels on which a region depends.
class PlainReader final : public RowReader {
 public:
  PlainReader();
  ~PlainReader() override;

  // Checks the whole file. Empty for one of another kind, or with anything odd in it.
  std::optional<ImageHeader> open(ByteView file);
  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override;

 private:
  [[nodiscard]] bool read_format(ByteView chunk);
  [[nodiscard]] bool read_chunks(ByteView rest);
  [[nodiscard]] bool inflate();
  void restore_next_row();
  [[nodiscard]] size_t stride() const { return 1 + header_.size.width * pixel_bytes_; }

  ImageHeader header_;
  size_t pixel_bytes_ = 0;
  bool indexed_ = false;
  std::array<std::array<uint8_t, 3>, 256> palette_{};
  std::unique_ptr<inflate_state> inflater_;
  Scratch<uint8_t> deflated_;
  Scratch<uint8_t> stored_;

  Box region_;
  int next_row_ = 0;
  Scratch<uint8_t> row_;
  Scratch<uint8_t> spare_row_;
  InterleavedReader splitter_;
};

}  // namespace headrace::png
