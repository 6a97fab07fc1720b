#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "headrace/image.h"
#include "headrace/value.h"

namespace headrace {

enum class Interpolation : uint8_t { kNearest, kBilinear, kBicubic };

// A value for each channel.
using Color = std::array<double, kMaxChannels>;

struct Padding {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

// What is to happen to one image, worked out before any pixel exists. Transforms call the verbs
// below in their order, and the plan folds them into as few passes over the pixels as it can.
class ImagePlan {
 public:
  // One axis of a pass: a span of the source, perhaps mirrored, is scaled; a window of the result,
  // perhaps mirrored, lands on the canvas at `offset`.
  struct Axis {
    int source_begin = 0;
    int source_size = 0;
    bool mirror_source = false;
    int scaled_size = 0;
    int begin = 0;
    int size = 0;  // 0 if a crop has left nothing but padding.
    bool mirror = false;
    int offset = 0;

    [[nodiscard]] bool scales() const { return scaled_size != source_size; }
    // Whether the source is shown backwards.
    [[nodiscard]] bool reverses() const { return mirror != mirror_source; }
    // If the axis does not scale: the first source pixel that the window shows.
    [[nodiscard]] int first_shown() const {
      return source_begin + (mirror_source ? source_size - begin - size : begin);
    }
    bool operator==(const Axis&) const = default;
  };

  struct Fill {
    Box box;
    Color color;
    bool converted;  // Whether `color` is in the units of the output rather than of the pixels.
  };

  // Maps height x width x channels to the same of another size; a pixel has `pixel_bytes`.
  using Operation =
      std::function<void(const uint8_t* in, Size in_size, uint8_t* out, size_t pixel_bytes)>;

  struct Pass {
    Operation before;        // If set, it makes the source from the canvas of the pass before.
    Size source;             // As stored.
    bool transpose = false;  // Whether `x` runs along the source's height.
    Axis x;
    Axis y;
    Interpolation interpolation = Interpolation::kBilinear;
    Size canvas;
    std::vector<Fill> fills;  // Painted last, in order.
  };

  // Starts over. `channels` is what the image has once it is decoded.
  void reset(Size stored, int channels, DType dtype, Orientation orientation = {});

  // Of the image as the verbs so far leave it.
  [[nodiscard]] Size size() const { return last().canvas; }
  [[nodiscard]] int channels() const { return channels_; }
  [[nodiscard]] DType dtype() const { return dtype_; }

  void crop(const Box& box);  // Inside the image.
  void resize(int64_t width, int64_t height, Interpolation interpolation);
  void flip_horizontally();
  void flip_vertically();
  void pad(const Padding& padding, const Color& color);
  void fill(const Box& box, const Color& color);
  // For what the other verbs cannot say. It costs a pass.
  void apply(Size result, Operation operation);
  // Scales integers to 0..1, leaves the scale of floats alone, and sets the type.
  void to_float(DType dtype);
  // value * gain + bias, after `to_float`.
  void rescale(const Color& gain, const Color& bias);

  // If the plan only picks pixels from a transposed source, makes it yield them still transposed
  // and returns true. A later resize then rounds as it would have on the source.
  bool defer_transposition();

  [[nodiscard]] std::span<const Pass> passes() const { return {passes_.data(), count_}; }
  // The part of the stored image on which the result depends.
  [[nodiscard]] Box source_box() const;
  [[nodiscard]] DType source_dtype() const { return source_dtype_; }
  // The last pass converts each value to `dtype()` as value * gain + bias, if `converts()`.
  [[nodiscard]] bool converts() const { return converts_; }
  [[nodiscard]] const Color& gain() const { return gain_; }
  [[nodiscard]] const Color& bias() const { return bias_; }

 private:
  [[nodiscard]] const Pass& last() const { return passes_[count_ - 1]; }
  Pass& last() { return passes_[count_ - 1]; }
  [[nodiscard]] bool only_picks() const;
  void add_pass(Size source);

  std::vector<Pass> passes_;  // Kept from image to image, to spare allocations.
  size_t count_ = 0;
  int channels_ = 0;
  DType source_dtype_ = DType::kUint8;
  DType dtype_ = DType::kUint8;
  bool converts_ = false;
  Color gain_{};
  Color bias_{};
};

}  // namespace headrace
