#include "render/filter.h"

#include <algorithm>
#include <cmath>

namespace headrace {

// Both fill in the outputs in the order of the window, for a source that is not mirrored.

template <class Kernel>
void Filter::convolve(double support, Kernel kernel) {
  const double scale = static_cast<double>(axis_.source_size) / axis_.scaled_size;
  const double stretch = std::max(scale, 1.0);  // Widening the kernel is what antialiases.
  const double reach = support * stretch;
  const double squeeze = 1 / stretch;
  stride_ = static_cast<size_t>(std::min<double>(std::ceil(2 * reach) + 1, axis_.source_size)) + 2;
  weights_.assign(stride_ * axis_.size, 0);
  sums_.resize(stride_);
  for (int i = 0; i < axis_.size; ++i) {
    const int output = axis_.mirror ? axis_.size - 1 - i : i;
    const double center = (axis_.begin + i + 0.5) * scale;
    // NOLINTBEGIN(bugprone-incorrect-roundings): these are Pillow's bounds.
    const int first = std::max(static_cast<int>(center - reach + 0.5), 0);
    const int taps = std::min(static_cast<int>(center + reach + 0.5), axis_.source_size) - first;
    // NOLINTEND(bugprone-incorrect-roundings)
    double sum = 0;
    for (int t = 0; t < taps; ++t) {
      sums_[t] = sum += kernel(std::abs((first + t + 0.5 - center) * squeeze));
    }
    // Rounding the running sum keeps the total exact, however many taps there are.
    const double unit = (1 << kBits) / sum;
    int16_t* weights = &weights_[output * stride_ + 1];
    int before = 0;
    for (int t = 0; t < taps; ++t) {
      constexpr int kLift = 1 << kBits;  // Makes truncation round negative sums too.
      const int until = static_cast<int>(sums_[t] * unit + (kLift + 0.5)) - kLift;
      weights[t] = static_cast<int16_t>(until - before);
      before = until;
    }
    spans_[output] = {first, taps};
  }
}

void Filter::pick() {
  const double scale = static_cast<double>(axis_.source_size) / axis_.scaled_size;
  stride_ = 3;
  weights_.assign(stride_ * axis_.size, 0);
  // Pillow adds up the steps, and its rounding errors decide the ties.
  double center = scale / 2;
  for (int i = 0; i < axis_.begin; ++i) center += scale;
  for (int i = 0; i < axis_.size; ++i) {
    const int output = axis_.mirror ? axis_.size - 1 - i : i;
    spans_[output] = {std::min(static_cast<int>(center), axis_.source_size - 1), 1};
    weights_[output * stride_ + 1] = 1 << kBits;
    center += scale;
  }
}

bool Filter::assign(const ImagePlan::Axis& axis, Interpolation interpolation) {
  if (axis == axis_ && interpolation == interpolation_) return false;
  spans_.resize(axis.size);
  axis_ = axis;
  interpolation_ = interpolation;
  if (!axis.scales() || interpolation == Interpolation::kNearest) {
    pick();
  } else if (interpolation == Interpolation::kBilinear) {
    convolve(1, [](double x) { return std::max(1 - x, 0.0); });
  } else {
    convolve(2, [](double x) {
      if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
      return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0.0;
    });
  }

  int end = 0;
  source_begin_ = INT32_MAX;
  max_taps_ = 0;
  for (int i = 0; i < axis.size; ++i) {
    Span& span = spans_[i];
    if (axis.mirror_source) {
      span.first = axis.source_size - span.first - span.taps;
      int16_t* weights = &weights_[i * stride_ + 1];
      std::reverse(weights, weights + span.taps);
    }
    span.first += axis.source_begin;
    source_begin_ = std::min(source_begin_, span.first);
    end = std::max(end, span.first + span.taps);
    max_taps_ = std::max(max_taps_, span.taps);
  }
  source_size_ = end - source_begin_;
  return true;
}

}  // namespace headrace
