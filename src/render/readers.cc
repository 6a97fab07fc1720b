#include "render/readers.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/readers.cc"
#include <hwy/foreach_target.h>

#include "base/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

void copy_plane(const uint8_t* from, size_t from_stride, Size size, uint8_t* to, size_t stride) {
  for (int y = 0; y < size.height; ++y, from += from_stride, to += stride) {
    for (int x = 0; x < size.width; x += kBytes) hn::StoreU(hn::LoadU(kU8, from + x), kU8, to + x);
  }
}

// Transposes 16 columns of `height` rows.
void transpose_strip(const uint8_t* from, size_t from_stride, int height, uint8_t* to,
                     size_t to_stride) {
  constexpr int kTile = TransposingReader::kTile;
  const hn::Full128<uint8_t> tag;
  for (int y = 0; y < height; y += kTile) {
    hn::Vec128<uint8_t> rows[kTile];
    for (int i = 0; i < kTile; ++i) rows[i] = hn::LoadU(tag, from + (y + i) * from_stride);
    // Four perfect shuffles transpose 16 x 16.
    for (int round = 0; round < 4; ++round) {
      hn::Vec128<uint8_t> mixed[kTile];
      for (int i = 0; i < kTile; i += 2) {
        mixed[i] = hn::InterleaveLower(tag, rows[i / 2], rows[(i + kTile) / 2]);
        mixed[i + 1] = hn::InterleaveUpper(tag, rows[i / 2], rows[(i + kTile) / 2]);
      }
      for (int i = 0; i < kTile; ++i) rows[i] = mixed[i];
    }
    for (int i = 0; i < kTile; ++i) hn::StoreU(rows[i], tag, to + i * to_stride + y);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(copy_plane);
HWY_EXPORT(transpose_strip);

void PlanarReader::read_rows(PlaneRow row, size_t stride, int count) {
  const Box& box = planes_.box;
  const uint8_t* from = planes_.data + int64_t{region_.y - box.y} * box.width + (region_.x - box.x);
  const auto copy = HWY_DYNAMIC_DISPATCH(copy_plane);
  for (int c = 0; c < planes_.count; ++c)
    copy(from + c * box.size().pixels(), box.width, {region_.width, count}, row[c], stride);
  region_.y += count;
}

void TransposingReader::open(const uint8_t* pixels, Size stored, int planes) {
  pixels_ = pixels;
  stored_ = stored;
  planes_ = planes;
}

void TransposingReader::start(const Box& /*region*/) {
  next_ = 0;
  strip_.reset(kTile, stored_.height, planes_);
}

void TransposingReader::read_row(const PlaneRow& row) {
  for (int c = 0; c < planes_; ++c) {
    if (next_ % kTile == 0) {
      HWY_DYNAMIC_DISPATCH(transpose_strip)
      (pixels_ + c * stored_.pixels() + next_, stored_.width, stored_.height, strip_[0][c],
       strip_.row_stride());
    }
    std::memcpy(row[c], strip_[next_ % kTile][c], stored_.height);
  }
  ++next_;
}

}  // namespace headrace
#endif
