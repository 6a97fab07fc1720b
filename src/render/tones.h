#pragma once

#include <span>

#include "headrace/effects.h"
#include "render/row_buffer.h"

namespace headrace {

// Applies effects that make each pixel from itself alone to the rows of another reader.
class ToneReader final : public RowReader {
 public:
  Rows open(Rows source, std::span<const Effect> list);
  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override { read_rows(row, 0, 1); }
  void read_rows(PlaneRow row, size_t stride, int count) override;

 private:
  void read_strip(const PlaneRow& row, size_t stride, int count);

  Rows source_;
  std::span<const Effect> effects_;
  int planes_ = 0;
  bool needs_spares_ = false;  // Whether rows have more planes on their way than in the end.
  Box region_;                 // What is left of it.
  RowBuffer spares_;
};

// Passes one plane through a table. It works in whole vectors, so past the end of each row.
void look_up(const effects::Levels& levels, const uint8_t* from, size_t from_stride, Size size,
             uint8_t* to, size_t stride);

}  // namespace headrace
