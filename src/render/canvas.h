#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "headrace/image.h"
#include "headrace/image_plan.h"
#include "render/row_buffer.h"

namespace headrace {

// The memory that an image is drawn into, and how pixels become its values.
struct Canvas {
  uint8_t* data = nullptr;
  Size size;
  int channels = 0;
  bool planar = false;  // Channels x height x width, or else height x width x channels.
  DType dtype = DType::kUint8;
  // A value is pixel * gain + bias, in float32 and without a fused multiply-add.
  std::array<float, kMaxChannels> gain{1, 1, 1, 1};
  std::array<float, kMaxChannels> bias{};
  // Whether to write past the CPU's caches, which pays if the batch would not fit them.
  bool stream = false;

  [[nodiscard]] size_t bytes() const { return size.pixels() * channels * size_of(dtype); }
  // Counted in values.
  [[nodiscard]] size_t offset(int x, int y, int channel) const {
    const size_t pixel = static_cast<size_t>(y) * size.width + x;
    return planar ? channel * size.pixels() + pixel : pixel * channels + channel;
  }
};

// The part of a canvas that rows of pixels are written to.
struct Target {
  const Canvas* canvas = nullptr;
  Box box;
  int planes = 0;  // Of the rows: those of the canvas, or 1 for gray that fills all channels.
};

// Writes all rows of the box from `reader`, which is started. `rows` is working memory.
void copy_rows(RowReader& reader, const Target& target, bool mirror_x, bool mirror_y,
               RowBuffer& rows);
// Rounds `count` floats to `dtype`. It may read a vector past their end.
void store_values(const float* values, size_t count, DType dtype, uint8_t* out);
// The reverse. It may write a vector past the end of `values`.
void load_values(const uint8_t* in, size_t count, DType dtype, float* values);
// Each value keeps `share` of itself and takes the rest from `others`, which get the former values.
void blend_values(float* values, float* others, size_t count, float share);
void paint(const Canvas& canvas, const ImagePlan::Fill& fill);
// Makes streamed values visible to other threads.
void finish(const Canvas& canvas);

}  // namespace headrace
