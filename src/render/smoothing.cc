#include "render/smoothing.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/smoothing.cc"
#include <hwy/foreach_target.h>

#include "render/tones-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

constexpr int kFractionBits = 6;

// Weighs pairs of lines, four vectors at a time, and hands each vector of sums to `store`.
template <class Store>
HWY_INLINE void weigh_pairs(const int16_t* const* pairs, std::span<const int16_t> weights,
                            int width, const Store& store) {
  constexpr int kVectors = std::min(4, RowReader::kSlack / kShorts);
  for (int x = 0; x < width; x += kVectors * kShorts) {
    I16s sums[kVectors];
    for (I16s& sum : sums) sum = hn::Zero(kI16);
    for (size_t tap = 0; tap < weights.size(); ++tap) {
      const I16s weight = hn::Set(kI16, weights[tap]);
      const int16_t* before = pairs[2 * tap] + x;
      const int16_t* after = pairs[2 * tap + 1] + x;
      for (int i = 0; i < kVectors; ++i) {
        const I16s both =
            hn::Add(hn::LoadU(kI16, before + i * kShorts), hn::LoadU(kI16, after + i * kShorts));
        sums[i] = hn::Add(sums[i], hn::MulFixedPoint15(both, weight));
      }
    }
    for (int i = 0; i < kVectors; ++i) store(sums[i], x + i * kShorts);
  }
}

}  // namespace

void widen_line(const uint8_t* pixels, int width, bool fractional, int16_t* line) {
  for (int x = 0; x < width; x += kShorts) {
    hn::StoreU(hn::ShiftLeftSame(load_widened(pixels + x), fractional ? kFractionBits : 0), kI16,
               line + x);
  }
}

void blur_across(const int16_t* const* pairs, std::span<const int16_t> weights, int width,
                 int16_t* line) {
  // Rounding could lift white past the most of which two fit a lane.
  const I16s white = hn::Set(kI16, 255 << kFractionBits);
  weigh_pairs(pairs, weights, width,
              [&](I16s sums, int x) HWY_ATTR { hn::StoreU(hn::Min(sums, white), kI16, line + x); });
}

void blur_down(const int16_t* const* pairs, std::span<const int16_t> weights, int width,
               uint8_t* row) {
  const I16s half = hn::Set(kI16, 1 << (kFractionBits - 1));
  weigh_pairs(pairs, weights, width, [&](I16s sums, int x) HWY_ATTR {
    store_narrowed(hn::ShiftRight<kFractionBits>(hn::Add(sums, half)), row + x);
  });
}

// The smoothed pixel weighs itself five times and its eight neighbours once.
void sharpen_row(const std::array<const int16_t*, 3>& lines, int width, float factor,
                 uint8_t* row) {
  const I16s strength = set_factor(factor);
  const auto [above, middle, below] = lines;
  for (int x = 0; x < width; x += kShorts) {
    const I16s level = hn::LoadU(kI16, middle + x + 1);
    I16s sum = hn::Add(hn::ShiftLeft<2>(level), hn::Set(kI16, 6));
    for (int i = x; i < x + 3; ++i) {
      sum = hn::Add(hn::Add(sum, hn::LoadU(kI16, above + i)),
                    hn::Add(hn::LoadU(kI16, middle + i), hn::LoadU(kI16, below + i)));
    }
    const I16s smooth = hn::MulHigh(sum, hn::Set(kI16, 65536 / 13 + 1));
    store_narrowed(move_away(level, smooth, strength), row + x);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
namespace {

// Leaves out the far taps, which together could not change a sum by a tenth of a level. Returns
// the radius that is left.
int set_gaussian(int radius, double sigma, std::vector<int16_t>& weights) {
  constexpr double kReach = 3.6;  // In deviations.
  radius = static_cast<int>(std::min<double>(radius, std::ceil(kReach * sigma - 0.5)));
  const auto weight = [&](int tap) {
    return tap == 0 ? 0.5 : std::exp(-tap * tap / (2 * sigma * sigma));
  };
  double total = 0;
  for (int tap = 0; tap <= radius; ++tap) total += weight(tap);
  weights.resize(radius + 1);
  // Rounding the running sum keeps the total exact.
  double sum = 0;
  int64_t before = 0;
  for (int tap = 0; tap <= radius; ++tap) {
    sum += weight(tap);
    const int64_t until = std::llround(sum / total * (1 << 14));
    weights[tap] = static_cast<int16_t>(until - std::exchange(before, until));
  }
  return radius;
}

}  // namespace

HWY_EXPORT(widen_line);
HWY_EXPORT(blur_across);
HWY_EXPORT(blur_down);
HWY_EXPORT(sharpen_row);

Rows SmoothingReader::open(Rows source, Size size, const Effect& effect) {
  source_ = source;
  size_ = size;
  sharpen_ = std::get_if<effects::Sharpen>(&effect);
  radius_ = {1, 1};
  if (const auto* blur = std::get_if<effects::Blur>(&effect)) {
    radius_ = {set_gaussian(blur->radius.width, blur->sigma, across_),
               set_gaussian(blur->radius.height, blur->sigma, down_)};
  }
  return {this, source.planes};
}

void SmoothingReader::start(const Box& region) {
  region_ = region;
  const int padded_width = region.width + 2 * radius_.width;
  read_ = intersect({region.x - radius_.width, region.y - radius_.height, padded_width,
                     region.height + 2 * radius_.height},
                    {0, 0, size_.width, size_.height});
  ring_ = std::min(2 * radius_.height + 1, size_.height);
  line_stride_ = round_up(region.width + 2, 64) + kSlack + 32;
  lines_.reset(line_stride_ * ring_ * source_.planes);
  padded_.reset(padded_width + kSlack);
  pixels_.reset(1, read_.width, source_.planes);
  pairs_.resize(2 * (std::max(radius_.width, radius_.height) + 1));
  source_.reader->start(read_);
}

int16_t* SmoothingReader::line(int y, int plane) const {
  const int slot = fold(y, size_.height, PaddingMode::kReflect) % ring_;
  return lines_.data() + (slot * source_.planes + plane) * line_stride_;
}

void SmoothingReader::read_line() {
  const PlaneRow pixels = pixels_[0];
  source_.reader->read_row(pixels);
  const int left = region_.x - radius_.width;
  for (int tap = 0; tap <= radius_.width; ++tap) {
    pairs_[2 * tap] = padded_.data() + radius_.width - tap;
    pairs_[2 * tap + 1] = padded_.data() + radius_.width + tap;
  }
  for (int c = 0; c < source_.planes; ++c) {
    int16_t* padded = sharpen_ != nullptr ? line(read_.y, c) : padded_.data();
    HWY_DYNAMIC_DISPATCH(widen_line)
    (pixels[c], read_.width, sharpen_ == nullptr, padded + (read_.x - left));
    const auto reflect = [&](int from, int to) {
      for (int x = from; x < to; ++x)
        padded[x - left] = padded[fold(x, size_.width, PaddingMode::kReflect) - left];
    };
    reflect(left, read_.x);
    reflect(read_.right(), region_.right() + radius_.width);
    if (sharpen_ == nullptr)
      HWY_DYNAMIC_DISPATCH(blur_across)(pairs_.data(), across_, region_.width, line(read_.y, c));
  }
  ++read_.y;
  --read_.height;
}

void SmoothingReader::read_row(const PlaneRow& row) {
  const int y = region_.y++;
  const int width = region_.width;
  while (read_.height > 0 && read_.y <= y + radius_.height) read_line();
  if (sharpen_ == nullptr) {
    for (int tap = 0; tap <= radius_.height; ++tap) {
      pairs_[2 * tap] = line(y - tap, 0);
      pairs_[2 * tap + 1] = line(y + tap, 0);
    }
    for (int c = 0; c < source_.planes; ++c) {
      HWY_DYNAMIC_DISPATCH(blur_down)(pairs_.data(), down_, width, row[c]);
      for (size_t i = 0; i < 2 * down_.size(); ++i) pairs_[i] += line_stride_;
    }
    return;
  }
  const bool edge = y == 0 || y == size_.height - 1;
  for (int c = 0; c < source_.planes; ++c) {
    const int16_t* middle = line(y, c);
    HWY_DYNAMIC_DISPATCH(sharpen_row)
    ({line(y - 1, c), middle, line(y + 1, c)}, width, edge ? 1 : sharpen_->factor, row[c]);
    if (region_.x == 0) row[c][0] = middle[1];
    if (region_.right() == size_.width) row[c][width - 1] = middle[width];
  }
}

}  // namespace headrace
#endif
