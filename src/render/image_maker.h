#pragma once

#include <utility>

#include "headrace/decoder.h"
#include "headrace/schema.h"
#include "headrace/source.h"
#include "render/renderer.h"

namespace headrace {

// Takes an image value, encoded or not, through a plan. Use one on each thread.
class ImageMaker {
 public:
  explicit ImageMaker(Cache* seek_cache = nullptr) : seek_cache_(seek_cache) {}

  // Each returns a plan that shows the image as it is, to which the caller adds transforms. The
  // value's bytes must live until `render`.
  ImagePlan& open_encoded(const Value& image, const Field& field);
  ImagePlan& open_array(const Value& image, bool transposed = false);
  // Only the tiles that the finished plan needs are read.
  ImagePlan& open_tiles(const Tiles& tiles);

  // For several results from one decoding. `keep_planes` carries out the plan, but only for a box
  // of its result; `open_planes` then takes a plan that starts from that result and needs no more,
  // and leaves another in its place.
  void keep_planes(const Box& box);
  void open_planes(ImagePlan& plan);

  [[nodiscard]] DType dtype() const { return plan_.dtype(); }
  // Of the result of the plan. Throws Error if that is too large.
  [[nodiscard]] Shape shape(bool planar) const;
  void render(const Renderer::Output& output);
  // The result as a kImage of its own.
  Value render();

  // The seconds spent decoding since the last call.
  double take_decode_seconds() { return std::exchange(decode_seconds_, 0); }
  double take_read_seconds() { return std::exchange(read_seconds_, 0); }

 private:
  void read_tiles(const Tiles& tiles, const Box& box);
  void render_encoded(const Renderer::Output& output);

  Cache* seek_cache_;
  Decoder decoder_;
  Renderer renderer_;
  ImagePlan plan_;
  int planes_ = 0;  // Of the decoder's rows; 0 for an array.
  const uint8_t* pixels_ = nullptr;
  Planes kept_;
  bool from_kept_ = false;
  Scratch<uint8_t> kept_memory_;
  Scratch<float> narrowed_;
  const Tiles* tiles_ = nullptr;
  Scratch<uint8_t> untiled_;  // Room for a whole array, of which a part is filled.

  double read_seconds_ = 0;
  double decode_seconds_ = 0;
  unsigned images_ = 0;
  double timed_decode_ = 0;
  double timed_total_ = 0;
};

// Starts a plan for an array that is an image. Throws Error if it cannot be one.
void reset_for_array(ImagePlan& plan, DType dtype, const Shape& shape, bool transposed = false);

}  // namespace headrace
