#pragma once

#include <vector>

#include "headrace/bytes.h"
#include "render/canvas.h"
#include "render/filter.h"

namespace headrace {

// Draws a pass from 16-bit or float pixels, which only arrays and host code supply.
class WidePass {
 public:
  // `pixels` is height x width x channels of uint16 or float32, and is not transposed.
  void run(const uint8_t* pixels, DType dtype, const ImagePlan::Pass& pass, const Canvas& canvas);

 private:
  Filter x_;
  Filter y_;
  std::vector<float> line_;
  Scratch<float> values_;
};

}  // namespace headrace
