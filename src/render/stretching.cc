#include "render/stretching.h"

#include <algorithm>
#include <cstring>

#include "render/tones.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/stretching.cc"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

void measure_plane(const uint8_t* row, size_t stride, Size size, StretchReader::Measures& out) {
  const hn::ScalableTag<uint64_t> wide;
  auto sums = hn::Zero(wide);
  U8s least = hn::Set(kU8, out.least);
  U8s most = hn::Set(kU8, out.most);
  for (int y = 0; y < size.height; ++y, row += stride) {
    for (int x = 0; x < size.width; x += kBytes) {
      U8s pixels = hn::LoadU(kU8, row + x);
      U8s or_white = pixels;
      if (x + kBytes > size.width) {
        const auto inside = hn::FirstN(kU8, size.width - x);
        or_white = hn::IfThenElse(inside, pixels, least);
        pixels = hn::IfThenElseZero(inside, pixels);
      }
      sums = hn::Add(sums, hn::SumsOf8(pixels));
      least = hn::Min(least, or_white);
      most = hn::Max(most, pixels);
    }
  }
  out.sum += hn::GetLane(hn::SumOfLanes(wide, sums));
  HWY_ALIGN uint8_t lanes[2][kBytes];
  hn::Store(least, kU8, lanes[0]);
  hn::Store(most, kU8, lanes[1]);
  for (int i = 0; i < kBytes; ++i) {
    out.least = std::min(out.least, lanes[0][i]);
    out.most = std::max(out.most, lanes[1][i]);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
namespace {

using Kind = effects::Stretch::Kind;

void count_levels(const uint8_t* row, size_t stride, Size size, StretchReader::Measures& out) {
  for (int y = 0; y < size.height; ++y, row += stride) {
    int x = 0;
    for (; x + 4 <= size.width; x += 4) {
      uint32_t four = 0;
      std::memcpy(&four, row + x, sizeof four);
      for (int i = 0; i < 4; ++i) ++out.counts[i][four >> 8 * i & 255];
    }
    for (; x < size.width; ++x) ++out.counts[0][row[x]];
  }
}

effects::Levels equalized(const StretchReader::Measures& measures, uint32_t pixels) {
  std::array<uint32_t, 256> counts{};
  uint32_t brightest = 0;  // Their count.
  for (size_t level = 0; level < counts.size(); ++level) {
    for (const auto& part : measures.counts) counts[level] += part[level];
    if (counts[level] > 0) brightest = counts[level];
  }
  effects::Levels levels = effects::same_levels();
  const uint32_t step = (pixels - brightest) / 255;
  uint32_t below = step / 2;
  for (size_t level = 0; level < counts.size() && step > 0; below += counts[level++])
    levels[level] = std::min(below / step, 255U);
  return levels;
}

}  // namespace

HWY_EXPORT(measure_plane);

Rows StretchReader::open(Rows source, Size size, const effects::Stretch& stretch) {
  source_ = source;
  size_ = size;
  stretch_ = &stretch;
  return {this, source.planes};
}

void StretchReader::start(const Box& region) {
  region_ = region;
  const bool counts = stretch_->kind == Kind::kEqualize;
  for (Measures& measures : std::span(measures_).first(source_.planes)) {
    measures.sum = measures.most = 0;
    measures.least = 255;
    if (counts) measures.counts = {};
  }
  const auto measure = counts ? &count_levels : HWY_DYNAMIC_DISPATCH(measure_plane);
  image_.reset(size_.height, size_.width, source_.planes);
  source_.reader->start({0, 0, size_.width, size_.height});
  constexpr int kStripRows = 16;
  for (int y = 0; y < size_.height; y += kStripRows) {
    const int rows = std::min(kStripRows, size_.height - y);
    source_.reader->read_rows(image_[y], image_.row_stride(), rows);
    for (int c = 0; c < source_.planes; ++c)
      measure(image_[y][c], image_.row_stride(), {size_.width, rows}, measures_[c]);
  }
  for (int c = 0; c < source_.planes; ++c) {
    tables_[c] = levels_of(c);
    if (stretch_->then.merged == 0) continue;
    for (uint8_t& level : tables_[c]) level = stretch_->then.levels[level];
  }
}

effects::Levels StretchReader::levels_of(int plane) const {
  const Measures& own = measures_[plane];
  if (stretch_->kind == Kind::kEqualize) return equalized(own, size_.pixels());
  if (stretch_->kind == Kind::kAutocontrast) {
    if (own.least == own.most) return effects::same_levels();
    const float step = static_cast<float>(own.most - own.least) * (1.0F / 255);
    const auto least = static_cast<float>(own.least);
    return effects::levels_from([&](float level) { return (level - least) / step; });
  }
  const auto mean_of = [&](int c) {
    return static_cast<double>(measures_[c].sum) / static_cast<double>(size_.pixels());
  };
  // torchvision rounds the gray of each pixel down, which takes a half off the mean.
  const double mean = source_.planes == 1
                          ? mean_of(0)
                          : 0.2989 * mean_of(0) + 0.587 * mean_of(1) + 0.114 * mean_of(2) - 0.5;
  const float factor = stretch_->factor;
  const auto offset = static_cast<float>(std::max(mean, 0.0) * (1 - factor));
  return effects::levels_from([&](float level) { return level * factor + offset; });
}

void StretchReader::read_rows(PlaneRow row, size_t stride, int count) {
  for (int c = 0; c < source_.planes; ++c) {
    look_up(tables_[c], image_[region_.y][c] + region_.x, image_.row_stride(),
            {region_.width, count}, row[c], stride);
  }
  region_.y += count;
}

}  // namespace headrace
#endif
