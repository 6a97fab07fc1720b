#pragma once

#include <span>

#include "headrace/loader.h"

namespace headrace {

struct PipelineOptions {
  TransformList transforms;
  Field image = Field::image();  // How files are decoded.
  Layout layout = Layout::kNchw;
  uint64_t seed = 0;
  int threads = 0;  // For a batch. 0 for `default_threads()`.
};

// The decoding and the transforms of a Loader, for images that are in hand. Safe to call from many
// threads.
class Pipeline {
 public:
  // Throws Error if the transforms cannot work.
  explicit Pipeline(PipelineOptions options);

  // Takes a kEncodedImage or an array, and works on the caller's thread. Random transforms follow
  // from the seed and `draw`. Throws SampleError, with an index of 0.
  [[nodiscard]] Value operator()(const Value& image, uint64_t draw = 0) const;
  // The results stacked, which must be of one shape. Their draws count up from the first.
  [[nodiscard]] Value operator()(std::span<const Value> images, uint64_t first_draw = 0) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// What transforms that only convert to floats do to each channel, for doing it elsewhere. In
// float32, value * gain + bias has the loader's bits if the product is rounded first.
struct Scaling {
  std::vector<float> gain;
  std::vector<float> bias;
  DType dtype = DType::kFloat32;
};
Scaling scaling_of(const TransformList& transforms, DType dtype, int channels);

}  // namespace headrace
