#pragma once

#include "headrace/effects.h"
#include "render/row_buffer.h"

namespace headrace {

// Reads a whole image and yields it warped.
//
// It keeps each pixel in 32 bits, so that one load fetches all channels, and inside a border of
// the fill, so that clamped places need no mask.
class WarpReader final : public RowReader {
 public:
  static constexpr int kBorder = 4;

  struct Packed {
    const uint32_t* pixels;  // The first of the border.
    int stride;
    Size size;  // Inside the border.
  };

  Rows open(Rows source, Size size, const effects::Warp& warp);
  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override;

 private:
  Rows source_;
  Packed packed_{};
  const effects::Warp* warp_ = nullptr;
  Box region_;  // What is left of it.
  RowBuffer rows_;
  Scratch<uint32_t> pixels_;
  Scratch<uint32_t> warped_;
};

}  // namespace headrace
