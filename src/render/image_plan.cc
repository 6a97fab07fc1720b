#include "headrace/image_plan.h"

#include <algorithm>
#include <cmath>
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

effects::Table* table_at_end(std::vector<Effect>& list) {
  if (list.empty()) return nullptr;
  auto* stretch = std::get_if<effects::Stretch>(&list.back());
  return stretch != nullptr ? &stretch->then : std::get_if<effects::Table>(&list.back());
}

}  // namespace

bool ImagePlan::Pass::keeps_geometry() const {
  return !transpose && fills.empty() && x == Axis::picking(0, effected.width) &&
         y == Axis::picking(0, effected.height);
}

void ImagePlan::reset(Size stored, int channels, DType dtype, Orientation orientation) {
  count_ = 0;
  source_channels_ = channels;
  source_dtype_ = dtype_ = dtype;
  converts_ = rescaled_ = tracks_ = false;
  gain_.fill(1);
  bias_.fill(0);
  moves_.clear();
  boxes_.clear();
  start_pass(orientation.transpose ? stored.transposed() : stored, channels);
  Pass& pass = last();
  pass.source = stored;
  pass.transpose = orientation.transpose;
  pass.x.mirror_source = orientation.mirror_x;
  pass.y.mirror_source = orientation.mirror_y;
}

void ImagePlan::track(std::span<const Corners> boxes) {
  tracks_ = true;
  boxes_.assign(boxes.begin(), boxes.end());
  // This clips the boxes, whether or not the image then moves.
  select_objects({.kind = Move::Kind::kKeepLarge});
}

void ImagePlan::note(Move move, Size after) {
  if (!tracks_) return;
  move.before = size();
  move.after = after;
  for (Corners& box : boxes_) box = move(box);
  moves_.push_back(move);
}

void ImagePlan::select_objects(Move move) { note(move, size()); }

void ImagePlan::follow(const Move& move, const Color& fill) {
  if (move.kind == Move::Kind::kFrame) frame(move.box, {fill, 0, move.mode});
  if (move.kind == Move::Kind::kResize)
    resize(move.after.width, move.after.height, Interpolation::kNearest);
  if (move.kind == Move::Kind::kFlipX) flip_horizontally();
  if (move.kind == Move::Kind::kFlipY) flip_vertically();
  if (move.kind == Move::Kind::kWarp) warp(move.map, move.after, Interpolation::kNearest, {fill});
}

void ImagePlan::start_pass(Size source, int channels) {
  if (count_ == passes_.size()) passes_.emplace_back();
  Pass& pass = passes_[count_++];
  pass.source = pass.effected = pass.canvas = source;
  pass.transpose = false;
  pass.effects.clear();
  pass.channels = channels;
  pass.x = Axis::picking(0, source.width);
  pass.y = Axis::picking(0, source.height);
  pass.interpolation = Interpolation::kBilinear;
  pass.fills.clear();
}

// Only the last pass converts, so the fills of any other must be pixels.
void ImagePlan::add_pass() {
  for (Fill& fill : last().fills) {
    if (fill.grain) fail_argument("it cannot follow noise in floats; put the noise last");
    if (std::exchange(fill.converted, false)) fill.color = in_pixels(fill.color);
  }
  start_pass(size(), channels());
}

bool ImagePlan::only_picks() const {
  return !last().x.scales() && !last().y.scales() && last().fills.empty();
}

// An effect that ignores places may run before pixels are picked, and then sees only those.
void ImagePlan::add_effect(const Effect& effect, Size result) {
  const bool commutes = is_pointwise(effect) && !std::holds_alternative<effects::Noise>(effect);
  // These two are worked from memory.
  const bool leads =
      std::holds_alternative<effects::Fold>(effect) || source_dtype_ != DType::kUint8;
  if (commutes ? !only_picks()
               : !last().keeps_geometry() || (leads && (count_ == 1 || !last().effects.empty()))) {
    add_pass();
  }
  Pass& pass = last();
  pass.channels = channels_after(effect, pass.channels);
  if (result != size()) {
    pass.effected = pass.canvas = result;
    pass.x = Axis::picking(0, result.width);
    pass.y = Axis::picking(0, result.height);
  }
  const auto* table = std::get_if<effects::Table>(&effect);
  effects::Table* earlier = table_at_end(pass.effects);
  if (table == nullptr || earlier == nullptr) return pass.effects.push_back(effect);
  for (uint8_t& level : earlier->levels) level = table->levels[level];
  earlier->merged += table->merged;
  earlier->bitwise.reset();
}

void ImagePlan::apply(const Effect& effect) {
  if (source_dtype_ != DType::kUint8)
    fail_argument("it takes 8-bit pixels, not {}", name_of(source_dtype_));
  if (rescaled_ && !std::holds_alternative<effects::Blur>(effect))
    fail_argument("it cannot follow Normalize; put that last");
  add_effect(effect, size());
}

void ImagePlan::pick(const Box& box) {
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

void ImagePlan::crop(const Box& box) {
  if (box.empty() || intersect(box, {0, 0, size().width, size().height}) != box) {
    fail_data("a crop of {} x {} at ({}, {}) leaves the image of {} x {}", box.width, box.height,
              box.x, box.y, size().width, size().height);
  }
  note({.box = box}, box.size());
  pick(box);
}

void ImagePlan::frame(const Box& box, const Border& border) {
  const Size result = checked_size(box.width, box.height);
  check_fill(border.color);
  note({.box = box, .mode = border.mode, .mask_fill = border.mask_fill}, result);
  if (intersect(box, {0, 0, size().width, size().height}) == box) return pick(box);
  if (border.mode == PaddingMode::kConstant) return pad(box, border.color);
  add_effect(effects::Fold{box, border.mode}, result);
}

void ImagePlan::pad(const Box& box, const Color& color) {
  Pass& pass = last();
  const Box inner{std::max(-box.x, 0), std::max(-box.y, 0), size().width, size().height};
  const auto [width, height] = pass.canvas =
      checked_size(int64_t{inner.x} + std::max(box.right(), inner.width),
                   int64_t{inner.y} + std::max(box.bottom(), inner.height));
  pass.x.offset += inner.x;
  pass.y.offset += inner.y;
  for (Fill& fill : pass.fills) {
    fill.box.x += inner.x;
    fill.box.y += inner.y;
  }
  for (const Box& side : {Box{0, 0, width, inner.y}, Box{0, inner.y, inner.x, inner.height},
                          Box{inner.right(), inner.y, width - inner.right(), inner.height},
                          Box{0, inner.bottom(), width, height - inner.bottom()}}) {
    if (!side.empty()) pass.fills.push_back({side, color, converts_});
  }
  pick({box.x + inner.x, box.y + inner.y, box.width, box.height});
}

void ImagePlan::resize(int64_t width, int64_t height, Interpolation interpolation) {
  const Size result = checked_size(width, height);
  if (result == size()) return;
  note({.kind = Move::Kind::kResize}, result);
  if (!only_picks()) add_pass();
  Pass& pass = last();
  scale_axis(pass.x, result.width);
  scale_axis(pass.y, result.height);
  pass.interpolation = interpolation;
  pass.canvas = result;
}

void ImagePlan::flip_horizontally() {
  note({.kind = Move::Kind::kFlipX}, size());
  Pass& pass = last();
  flip_axis(pass.x, pass.canvas.width);
  for (Fill& fill : pass.fills) fill.box.x = pass.canvas.width - fill.box.right();
}

void ImagePlan::flip_vertically() {
  note({.kind = Move::Kind::kFlipY}, size());
  Pass& pass = last();
  flip_axis(pass.y, pass.canvas.height);
  for (Fill& fill : pass.fills) fill.box.y = pass.canvas.height - fill.box.bottom();
}

void ImagePlan::warp(const Homography& to_result, Size result, Interpolation interpolation,
                     const Border& border) {
  if (interpolation == Interpolation::kBicubic && source_dtype_ != DType::kUint8)
    fail_argument("bicubic takes 8-bit pixels here, not {}", name_of(source_dtype_));
  if (std::max({size().width, size().height, result.width, result.height}) > effects::kMaxWarpSide)
    fail_data("it takes images of up to {} pixels a side", effects::kMaxWarpSide);
  const Point shift{std::round(to_result.entries[2]), std::round(to_result.entries[5])};
  if (to_result.entries == Homography::translation(shift.x, shift.y).entries &&
      std::max(std::abs(shift.x), std::abs(shift.y)) <= effects::kMaxWarpSide) {
    return frame(
        {-static_cast<int>(shift.x), -static_cast<int>(shift.y), result.width, result.height},
        border);
  }
  check_fill(border.color);
  note({.kind = Move::Kind::kWarp, .map = to_result, .mask_fill = border.mask_fill}, result);
  add_effect(effects::Warp{to_result.inverse(), result, interpolation, in_pixels(border.color)},
             checked_size(result.width, result.height));
}

Box ImagePlan::source_box() const {
  const auto span = [](const Axis& axis) {
    return axis.scales() ? std::pair(axis.source_begin, axis.source_size)
                         : std::pair(axis.first_shown(), axis.size);
  };
  const Pass& pass = passes_.front();
  if (!std::ranges::all_of(pass.effects, is_pointwise))
    return {0, 0, pass.source.width, pass.source.height};
  const auto [x, width] = span(pass.transpose ? pass.y : pass.x);
  const auto [y, height] = span(pass.transpose ? pass.x : pass.y);
  return {x, y, width, height};
}

bool ImagePlan::defer_transposition() {
  Pass& pass = last();
  if (!pass.transpose || !only_picks()) return false;
  pass.transpose = false;
  std::swap(pass.x, pass.y);
  pass.effected = pass.source;
  pass.canvas = pass.canvas.transposed();
  return true;
}

}  // namespace headrace
