#pragma once

#include <vector>

#include "headrace/effects.h"
#include "render/row_buffer.h"

namespace headrace {

// Blurs or sharpens the rows of another reader, of which it keeps only as many as it needs.
class SmoothingReader final : public RowReader {
 public:
  // `effect` is a Blur or a Sharpen.
  Rows open(Rows source, Size size, const Effect& effect);
  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override;

 private:
  void read_line();
  [[nodiscard]] int16_t* line(int y, int plane) const;

  Rows source_;
  Size size_;
  Size radius_;
  const effects::Sharpen* sharpen_ = nullptr;
  // From the middle outward, in 15 bits. Each is for a pair, so the first is halved.
  std::vector<int16_t> across_;
  std::vector<int16_t> down_;

  Box region_;  // What is left of it.
  Box read_;    // What is left to read of the source.
  RowBuffer pixels_;
  Scratch<int16_t> padded_;
  // A ring of rows: blurred across, with six fractional bits, or for Sharpen padded by one.
  Scratch<int16_t> lines_;
  size_t line_stride_ = 0;
  int ring_ = 0;
  std::vector<const int16_t*> pairs_;
};

}  // namespace headrace
