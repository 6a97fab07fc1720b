#pragma once

#include "base/arithmetic.h"
#include "headrace/bytes.h"
#include "headrace/image.h"

namespace headrace {

// Planar rows with the slack that a RowReader needs.
class RowBuffer {
 public:
  void reset(int rows, int width, int planes) {
    planes_ = planes;
    stride_ = round_up<size_t>(width, 64) + 2 * size_t{RowReader::kSlack};
    memory_.reset(stride_ * planes * rows);
  }

  // From one plane of a row to the next.
  [[nodiscard]] size_t stride() const { return stride_; }
  [[nodiscard]] size_t row_stride() const { return stride_ * planes_; }
  [[nodiscard]] uint8_t* start(int row) const { return memory_.data() + row_stride() * row; }

  [[nodiscard]] PlaneRow operator[](int row) const {
    PlaneRow result{};
    for (int c = 0; c < planes_; ++c) result[c] = start(row) + c * stride_;
    return result;
  }

 private:
  Scratch<uint8_t> memory_;
  size_t stride_ = 0;
  int planes_ = 0;
};

}  // namespace headrace
