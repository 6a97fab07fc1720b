#pragma once

#include "headrace/image.h"
#include "render/row_buffer.h"

namespace headrace {

// A part of an image that lies in memory, plane by plane, with a vector to spare after it.
struct Planes {
  const uint8_t* data = nullptr;
  Box box;  // In the image.
  int count = 0;
};

class PlanarReader final : public RowReader {
 public:
  void open(const Planes& planes) { planes_ = planes; }
  void start(const Box& region) override { region_ = region; }
  void read_row(const PlaneRow& row) override { read_rows(row, 0, 1); }
  void read_rows(PlaneRow row, size_t stride, int count) override;

 private:
  Planes planes_;
  Box region_;  // What is left of it.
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
