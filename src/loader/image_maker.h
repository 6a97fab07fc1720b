#pragma once

#include <memory>
#include <utility>

#include "headrace/decoder.h"
#include "headrace/schema.h"
#include "render/renderer.h"

namespace headrace {

// Takes an image value, encoded or not, through a plan. Use one on each thread.
class ImageMaker {
 public:
  explicit ImageMaker(std::unique_ptr<Cache> seek_cache = nullptr)
      : seek_cache_(std::move(seek_cache)) {}

  // Both return a plan that shows the image as it is, to which the caller adds transforms. The
  // value's bytes must live until `render`.
  ImagePlan& open_encoded(const Value& image, const Field& field);
  ImagePlan& open_array(const Value& image, bool transposed = false);

  // Of the result of the plan. Throws Error if that is too large.
  [[nodiscard]] Shape shape(bool planar) const;
  void render(const Renderer::Output& output);
  // The result as a kImage of its own.
  Value render();

  // The seconds spent decoding since the last call.
  double take_decode_seconds() { return std::exchange(decode_seconds_, 0); }

 private:
  void render_encoded(const Renderer::Output& output);

  std::unique_ptr<Cache> seek_cache_;
  Decoder decoder_;
  Renderer renderer_;
  ImagePlan plan_;
  int planes_ = 0;  // Of the decoder's rows; 0 for an array.
  const uint8_t* pixels_ = nullptr;
  Scratch<float> narrowed_;

  double decode_seconds_ = 0;
  unsigned images_ = 0;
  double timed_decode_ = 0;
  double timed_total_ = 0;
};

}  // namespace headrace
