#include "headrace/image_plan.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"

namespace headrace {
namespace {

using Axis = ImagePlan::Axis;

// Far above any use, and low enough that sums of sides fit an int.
constexpr int64_t kMaxSide = int64_t{1} << 29;

Size checked_size(int64_t width, int64_t height) {
  if (width < 1 || height < 1 || width > kMaxSide || height > kMaxSide) {
    fail_data("the image would have {} x {} pixels", width, height);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

Axis whole_axis(int size) { return {0, size, false, size, 0, size, false, 0}; }

void crop_axis(Axis& axis, int begin, int size) {
  const int first = std::clamp(begin - axis.offset, 0, axis.size);
  const int end = std::clamp(begin + size - axis.offset, first, axis.size);
  axis.begin += axis.mirror ? axis.size - end : first;
  axis.size = end - first;
  axis.offset = std::clamp(axis.offset - begin, 0, size);
}

// Makes the window of an axis that does not scale its new source.
void scale_axis(Axis& axis, int size) {
  axis = {axis.first_shown(), axis.size, axis.reverses(), size, 0, size, false, 0};
}

void flip_axis(Axis& axis, int canvas) {
  axis.mirror = !axis.mirror;
  axis.offset = canvas - axis.offset - axis.size;
}

double largest_value(DType dtype) {
  if (dtype == DType::kUint8) return 255;
  return dtype == DType::kUint16 ? 65535 : 1;
}

}  // namespace

void ImagePlan::reset(Size stored, int channels, DType dtype, Orientation orientation) {
  count_ = 0;
  channels_ = channels;
  source_dtype_ = dtype_ = dtype;
  converts_ = false;
  gain_.fill(1);
  bias_.fill(0);
  add_pass(orientation.transpose ? stored.transposed() : stored);
  Pass& pass = last();
  pass.source = stored;
  pass.transpose = orientation.transpose;
  pass.x.mirror_source = orientation.mirror_x;
  pass.y.mirror_source = orientation.mirror_y;
}

void ImagePlan::add_pass(Size source) {
  if (count_ > 0 && std::ranges::any_of(last().fills, &Fill::converted)) {
    fail_argument(
        "it cannot follow padding or cutting out that follows ToFloat or Normalize; put those two "
        "last");
  }
  if (count_ == passes_.size()) passes_.emplace_back();
  Pass& pass = passes_[count_++];
  pass.before = nullptr;
  pass.source = pass.canvas = source;
  pass.transpose = false;
  pass.x = whole_axis(source.width);
  pass.y = whole_axis(source.height);
  pass.interpolation = Interpolation::kBilinear;
  pass.fills.clear();
}

bool ImagePlan::only_picks() const {
  return !last().x.scales() && !last().y.scales() && last().fills.empty();
}

void ImagePlan::crop(const Box& box) {
  if (box.empty() || intersect(box, {0, 0, size().width, size().height}) != box) {
    fail_data("a crop of {} x {} at ({}, {}) leaves the image of {} x {}", box.width, box.height,
              box.x, box.y, size().width, size().height);
  }
  Pass& pass = last();
  crop_axis(pass.x, box.x, box.width);
  crop_axis(pass.y, box.y, box.height);
  pass.canvas = box.size();
  for (Fill& fill : pass.fills) {
    fill.box = intersect(fill.box, box);
    fill.box.x -= box.x;
    fill.box.y -= box.y;
  }
  std::erase_if(pass.fills, [](const Fill& fill) { return fill.box.empty(); });
}

void ImagePlan::resize(int64_t width, int64_t height, Interpolation interpolation) {
  const Size result = checked_size(width, height);
  if (result == size()) return;
  if (!only_picks()) add_pass(size());
  Pass& pass = last();
  scale_axis(pass.x, result.width);
  scale_axis(pass.y, result.height);
  pass.interpolation = interpolation;
  pass.canvas = result;
}

void ImagePlan::flip_horizontally() {
  Pass& pass = last();
  flip_axis(pass.x, pass.canvas.width);
  for (Fill& fill : pass.fills) fill.box.x = pass.canvas.width - fill.box.right();
}

void ImagePlan::flip_vertically() {
  Pass& pass = last();
  flip_axis(pass.y, pass.canvas.height);
  for (Fill& fill : pass.fills) fill.box.y = pass.canvas.height - fill.box.bottom();
}

void ImagePlan::pad(const Padding& padding, const Color& color) {
  Pass& pass = last();
  const Box inner{padding.left, padding.top, pass.canvas.width, pass.canvas.height};
  pass.canvas = checked_size(int64_t{padding.left} + inner.width + padding.right,
                             int64_t{padding.top} + inner.height + padding.bottom);
  pass.x.offset += padding.left;
  pass.y.offset += padding.top;
  for (Fill& fill : pass.fills) {
    fill.box.x += padding.left;
    fill.box.y += padding.top;
  }
  fill({0, 0, pass.canvas.width, padding.top}, color);
  fill({0, inner.y, padding.left, inner.height}, color);
  fill({inner.right(), inner.y, padding.right, inner.height}, color);
  fill({0, inner.bottom(), pass.canvas.width, padding.bottom}, color);
}

void ImagePlan::fill(const Box& box, const Color& color) {
  const auto fits = [&](double value) { return value >= 0 && value <= largest_value(dtype_); };
  if (!is_float(dtype_) && !std::ranges::all_of(color, fits)) {
    fail_argument("fill must be from 0 to {} for {} pixels", largest_value(dtype_),
                  name_of(dtype_));
  }
  const Box inside = intersect(box, {0, 0, size().width, size().height});
  if (!inside.empty()) last().fills.push_back({inside, color, converts_});
}

void ImagePlan::apply(Size result, Operation operation) {
  add_pass(checked_size(result.width, result.height));
  last().before = std::move(operation);
}

void ImagePlan::to_float(DType dtype) {
  if (!converts_) gain_.fill(1 / largest_value(dtype_));
  converts_ = true;
  dtype_ = dtype;
}

void ImagePlan::rescale(const Color& gain, const Color& bias) {
  for (size_t c = 0; c < gain.size(); ++c) {
    gain_[c] *= gain[c];
    bias_[c] = bias_[c] * gain[c] + bias[c];
    for (Fill& fill : last().fills) {
      if (fill.converted) fill.color[c] = fill.color[c] * gain[c] + bias[c];
    }
  }
}

Box ImagePlan::source_box() const {
  const auto span = [](const Axis& axis) {
    return axis.scales() ? std::pair(axis.source_begin, axis.source_size)
                         : std::pair(axis.first_shown(), axis.size);
  };
  const Pass& pass = passes_.front();
  const auto [x, width] = span(pass.transpose ? pass.y : pass.x);
  const auto [y, height] = span(pass.transpose ? pass.x : pass.y);
  return {x, y, width, height};
}

bool ImagePlan::defer_transposition() {
  Pass& pass = last();
  if (!pass.transpose || !only_picks()) return false;
  pass.transpose = false;
  std::swap(pass.x, pass.y);
  pass.canvas = pass.canvas.transposed();
  return true;
}

}  // namespace headrace
