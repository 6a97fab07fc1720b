#pragma once

#include <cstdint>
#include <vector>

#include "headrace/image_plan.h"

namespace headrace {

// The weights that resample one axis, as Pillow computes them, with the window and both mirrors
// folded in.
class Filter {
 public:
  static constexpr int kBits = 14;  // The weights of one output sum to exactly 1 << kBits.

  // Does nothing, and returns false, if it is that filter already. The axis is not empty.
  bool assign(const ImagePlan::Axis& axis, Interpolation interpolation);

  // The part of the source that the outputs read.
  [[nodiscard]] int source_begin() const { return source_begin_; }
  [[nodiscard]] int source_size() const { return source_size_; }
  [[nodiscard]] int outputs() const { return axis_.size; }
  [[nodiscard]] int max_taps() const { return max_taps_; }
  [[nodiscard]] bool keeps_pixels() const { return !axis_.scales() && !axis_.reverses(); }
  // Whether later outputs read earlier pixels.
  [[nodiscard]] bool descends() const { return axis_.reverses(); }

  // Counted from `source_begin`.
  [[nodiscard]] int first(int output) const { return spans_[output].first - source_begin_; }
  [[nodiscard]] int taps(int output) const { return spans_[output].taps; }
  // A zero stands before the first weight and after the last.
  [[nodiscard]] const int16_t* weights(int output) const { return &weights_[output * stride_ + 1]; }

 private:
  struct Span {
    int first;
    int taps;
  };

  template <class Kernel>
  void convolve(double support, Kernel kernel);
  void pick();

  ImagePlan::Axis axis_;
  Interpolation interpolation_ = Interpolation::kBilinear;
  int source_begin_ = 0;
  int source_size_ = 0;
  int max_taps_ = 0;
  size_t stride_ = 0;
  std::vector<Span> spans_;
  std::vector<int16_t> weights_;
  std::vector<double> sums_;
};

}  // namespace headrace
