#pragma once

#include "headrace/bytes.h"
#include "render/canvas.h"

namespace headrace {

// Noise is drawn from this many bits, so it ends at 3.7 deviations.
inline constexpr int kQuantileBits = 12;
// The middles of equally likely stretches of the standard normal distribution.
const float* normal_quantiles();

// Paints noise on a canvas of floats.
class GrainPainter {
 public:
  void paint(const Canvas& canvas, const ImagePlan::Fill& fill, const ImagePlan::Grain& grain);

 private:
  Scratch<float> values_;
  Scratch<float> channel_;
};

}  // namespace headrace
