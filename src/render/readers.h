#pragma once

#include "headrace/image.h"
#include "render/row_buffer.h"

namespace headrace {

// Turns the RGB of another reader into gray, as Pillow's convert("L") does.
class GrayReader final : public RowReader {
 public:
  void open(RowReader& rgb) { rgb_ = &rgb; }
  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override;

 private:
  RowReader* rgb_ = nullptr;
  int width_ = 0;
  RowBuffer buffer_;
};

// Reads the columns of a planar image in memory as rows. It may read 16 rows and 16 bytes past the
// end of the image.
class TransposingReader final : public RowReader {
 public:
  static constexpr int kTile = 16;

  void open(const uint8_t* pixels, Size stored, int planes);
  // Only the whole image can be read.
  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override;

 private:
  const uint8_t* pixels_ = nullptr;
  Size stored_;
  int planes_ = 0;
  int next_ = 0;
  RowBuffer strip_;  // kTile rows.
};

}  // namespace headrace
