#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "headrace/effects.h"
#include "headrace/value.h"

namespace headrace {

// What is shown where a transform looks past the edge of an image.
struct Border {
  Color color = {};  // In the units of the image at that point.
  double mask_fill = 0;
  PaddingMode mode = PaddingMode::kConstant;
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

    // Shows some of the source as it is.
    static Axis picking(int first, int count) {
      return {first, count, false, count, 0, count, false, 0};
    }

    [[nodiscard]] bool scales() const { return scaled_size != source_size; }
    // Whether the source is shown backwards.
    [[nodiscard]] bool reverses() const { return mirror != mirror_source; }
    // If the axis does not scale: the first source pixel that the window shows.
    [[nodiscard]] int first_shown() const {
      return source_begin + (mirror_source ? source_size - begin - size : begin);
    }
    bool operator==(const Axis&) const = default;
  };

  // Gaussian, in the units of the output, around the colour of a fill.
  struct Grain {
    Color deviation;
    uint64_t key;
    bool adds;  // To what is there. Sums are kept between the two bounds.
    std::array<Color, 2> bounds;
  };

  struct Fill {
    Box box;
    Color color;
    bool converted;  // Whether `color` is in the units of the output rather than of the pixels.
    std::optional<Grain> grain = {};
  };

  // Rows flow from the source through the effects and the axes to the canvas.
  struct Pass {
    Size source;             // As stored.
    bool transpose = false;  // Whether `x` runs along the source's height.
    std::vector<Effect> effects;
    Size effected;     // The upright size after them,
    int channels = 0;  // and the channels.
    Axis x;
    Axis y;
    Interpolation interpolation = Interpolation::kBilinear;
    Size canvas;
    std::vector<Fill> fills;  // Painted last, in order.

    // Whether the canvas gets the pixels as the effects leave them.
    [[nodiscard]] bool keeps_geometry() const;
  };

  // Starts over. `channels` is what the image has once it is decoded.
  void reset(Size stored, int channels, DType dtype, Orientation orientation = {});
  // From here on, records the `moves`. `boxes` are those of the image as it is now.
  void track(std::span<const Corners> boxes);

  // Of the image as the verbs so far leave it.
  [[nodiscard]] Size size() const { return last().canvas; }
  [[nodiscard]] int channels() const { return last().channels; }
  [[nodiscard]] DType dtype() const { return dtype_; }
  // 255 for 8 bits, and 1 for floats.
  [[nodiscard]] double white() const;
  // Those that are tracked. The ones that have vanished are empty.
  [[nodiscard]] std::span<const Corners> boxes() const { return boxes_; }

  // The verbs throw Error: kBadData if this image does not suit them, kInvalidArgument if none of
  // its type would.
  void crop(const Box& box);  // Inside the image.
  void frame(const Box& box, const Border& border);
  void resize(int64_t width, int64_t height, Interpolation interpolation);
  void flip_horizontally();
  void flip_vertically();
  void warp(const Homography& to_result, Size result, Interpolation interpolation,
            const Border& border);
  void fill(const Box& box, const Color& color);
  // With Gaussian noise of deviation 1.
  void fill_randomly(const Box& box, uint64_t key);
  // `mean` and `deviation` are shares of white.
  void add_noise(double mean, double deviation, bool clip, uint64_t key);
  // Any effect but Warp, Fold and Noise. It needs 8-bit pixels that are not normalized.
  void apply(const Effect& effect);
  // Scales integers to 0..1, leaves the scale of floats alone, and sets the type.
  void to_float(DType dtype);
  // value * gain + bias, after `to_float`.
  void rescale(const Color& gain, const Color& bias);
  // Records a move that changes no pixel. Its sizes are filled in.
  void select_objects(Move move);
  // Repeats a move on a mask, for which `fill` stands for its `mask_fill`.
  void follow(const Move& move, const Color& fill);

  // If the plan only picks pixels from a transposed source, makes it yield them still transposed
  // and returns true. A later resize then rounds as it would have on the source.
  bool defer_transposition();

  [[nodiscard]] std::span<const Pass> passes() const { return {passes_.data(), count_}; }
  // The part of the stored image on which the result depends.
  [[nodiscard]] Box source_box() const;
  [[nodiscard]] std::span<const Move> moves() const { return moves_; }
  [[nodiscard]] int source_channels() const { return source_channels_; }
  [[nodiscard]] DType source_dtype() const { return source_dtype_; }
  // The last pass converts each value to `dtype()` as value * gain + bias, if `converts()`.
  [[nodiscard]] bool converts() const { return converts_; }
  [[nodiscard]] const Color& gain() const { return gain_; }
  [[nodiscard]] const Color& bias() const { return bias_; }

 private:
  [[nodiscard]] const Pass& last() const { return passes_[count_ - 1]; }
  Pass& last() { return passes_[count_ - 1]; }
  [[nodiscard]] bool only_picks() const;
  [[nodiscard]] Color in_pixels(const Color& color) const;
  void check_fill(const Color& color) const;
  void note(Move move, Size after);
  void start_pass(Size source, int channels);
  void add_pass();
  void add_effect(const Effect& effect, Size result);
  void pick(const Box& box);
  void pad(const Box& box, const Color& color);

  std::vector<Pass> passes_;  // Kept from image to image, to spare allocations.
  size_t count_ = 0;
  int source_channels_ = 0;
  DType source_dtype_ = DType::kUint8;
  DType dtype_ = DType::kUint8;
  bool converts_ = false;
  Color gain_{};
  Color bias_{};
  bool rescaled_ = false;
  bool tracks_ = false;
  std::vector<Move> moves_;
  std::vector<Corners> boxes_;
};

// The passes in words, a line for each.
std::vector<std::string> describe(const ImagePlan& plan);

}  // namespace headrace
