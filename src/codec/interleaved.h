#pragma once

#include <cstddef>
#include <cstdint>

#include "headrace/image.h"

namespace headrace {

// Reads an image that lies whole in memory, as height x width x channels. It touches no byte
// outside the image.
class InterleavedReader final : public RowReader {
 public:
  void open(const uint8_t* pixels, Size size, int channels) {
    pixels_ = pixels;
    channels_ = channels;
    stride_ = static_cast<size_t>(size.width) * channels;
    end_ = pixels + stride_ * size.height;
  }

  void start(const Box& region) override {
    next_ = region.y * stride_ + static_cast<size_t>(region.x) * channels_;
    width_ = region.width;
  }

  void read_row(const PlaneRow& row) override { read_rows(row, 0, 1); }
  void read_rows(PlaneRow row, size_t stride, int count) override;

 private:
  const uint8_t* pixels_ = nullptr;
  const uint8_t* end_ = nullptr;
  size_t stride_ = 0;
  size_t next_ = 0;
  int channels_ = 0;
  int width_ = 0;
};

}  // namespace headrace
