#pragma once

#include <vector>

#include "headrace/bytes.h"
#include "render/canvas.h"
#include "render/filter.h"
#include "render/row_buffer.h"

namespace headrace {

// Resizes 8-bit pixels as they come from a reader and writes them to a canvas, a row at a time.
// It goes vertically first, with six fractional bits between the two steps.
class Resampler {
 public:
  // The axes are those of the source as stored.
  void run(RowReader& reader, const ImagePlan::Axis& x, const ImagePlan::Axis& y,
           Interpolation interpolation, const Target& target);

  struct State {
    Filter x;
    Filter y;
    RowBuffer source_rows;  // A ring.
    RowBuffer output_row;
    std::vector<const uint8_t*> tap_rows;
    Scratch<int16_t> lines;  // One row, resized vertically.

    // The filter `x`, laid out for vectors of `lanes` outputs; see resampler.cc.
    int lanes = 0;
    bool windowed = false;
    int pairs = 0;
    std::vector<int> starts;   // Of each window: its first pixel.
    Scratch<int32_t> indices;  // Of each output: its first pair in the window, or its first pixel.
    Scratch<int16_t> weights;
  };

 private:
  State state_;
};

}  // namespace headrace
