#include "codec/jpeg/region_decoder.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace headrace::jpeg {
namespace {

// Large enough that lanes seldom idle, small enough for the L2 cache.
constexpr size_t kBandBytes = size_t{384} << 10;
// Room after each row of samples, for the repeated edge of this row and of the next.
constexpr int kRowPadding = 32;

}  // namespace

Box mcus_under(const Frame& frame, const Box& region) {
  const Layout& layout = frame.layout;
  // Upsampling reaches one pixel beyond the region.
  const int reach_x = layout.luma_columns - 1;
  const int reach_y = layout.luma_rows - 1;
  const int left = std::max(region.x - reach_x, 0) / layout.mcu_width();
  const int top = std::max(region.y - reach_y, 0) / layout.mcu_height();
  const int right = std::min(region.right() + reach_x, frame.size.width);
  const int bottom = std::min(region.bottom() + reach_y, frame.size.height);
  return {left, top, divide_up(right, layout.mcu_width()) - left,
          divide_up(bottom, layout.mcu_height()) - top};
}

void RegionDecoder::start(const Frame& frame, BandSource& source, const Box& region) {
  frame_ = &frame;
  source_ = &source;
  region_ = region;
  const Layout& layout = frame.layout;
  chroma_size_ = {divide_up(frame.size.width, layout.luma_columns),
                  divide_up(frame.size.height, layout.luma_rows)};

  const Box mcus = mcus_under(frame, region);
  band_.first_column = mcus.x;
  band_.end_column = mcus.right();
  band_.first_row = band_.end_row = mcus.y;
  end_row_ = mcus.bottom();

  const int first_segment = band_.first_column / layout.segment_mcus();
  const int segments = divide_up(band_.end_column, layout.segment_mcus()) - first_segment;
  left_ = first_segment * layout.segment_width();
  std::array<size_t, kMaxComponents> row_bytes{};
  for (int c = 0; c < layout.components; ++c) {
    band_.strides[c] = segments * layout.segment_mcus() * layout.block_columns(c) * 8 + kRowPadding;
    row_bytes[c] = band_.strides[c] * layout.block_rows(c) * 8;
  }
  const size_t all_row_bytes = row_bytes[0] + row_bytes[1] + row_bytes[2];
  const size_t ring_rows = std::min(std::bit_floor(std::max<size_t>(kBandBytes / all_row_bytes, 4)),
                                    std::bit_ceil<size_t>(end_row_ - band_.first_row + 1));
  band_.ring_rows = static_cast<int>(ring_rows);
  uint8_t* memory = memory_.reset(all_row_bytes * ring_rows);
  for (int c = 0; c < layout.components; ++c) {
    band_.planes[c] = memory;
    memory += row_bytes[c] * ring_rows;
  }
}

uint8_t* RegionDecoder::samples(int component, int y) const {
  const int ring_height = band_.ring_rows * frame_->layout.block_rows(component) * 8;
  return band_.planes[component] + (y & (ring_height - 1)) * band_.strides[component];
}

bool RegionDecoder::decode_next_band() {
  band_.first_row = band_.end_row;
  // The last row of the band before stays, since upsampling looks back into it.
  band_.end_row = std::min(band_.first_row + band_.ring_rows - 1, end_row_);
  if (!source_->decode(band_)) return false;
  if (frame_->layout.luma_columns == 2) repeat_chroma_edges();
  return true;
}

void RegionDecoder::repeat_chroma_edges() const {
  const bool at_left = region_.x == 0;
  const bool at_right = region_.right() == frame_->size.width;
  if (!at_left && !at_right) return;
  const int last = chroma_size_.width - 1 - left_ / 2;
  for (int component = 1; component < kMaxComponents; ++component) {
    for (int y = band_.first_row * 8; y < band_.end_row * 8; ++y) {
      uint8_t* row = samples(component, y);
      if (at_left) row[-1] = row[0];
      if (at_right) row[last + 1] = row[last];
    }
  }
}

bool RegionDecoder::read_row(int y, const PlaneRow& row) {
  const Layout& layout = frame_->layout;
  const bool half_height = layout.luma_rows == 2;
  const int near = half_height ? y / 2 : y;
  const int far =
      half_height ? std::clamp(near + (y % 2 == 0 ? -1 : 1), 0, chroma_size_.height - 1) : near;
  if (std::max(near, far) / 8 >= band_.end_row && !decode_next_band()) return false;

  const int x = region_.x - left_;
  const uint8_t* luma = samples(0, y) + x;
  if (layout.components == 1) {
    std::memcpy(row[0], luma, region_.width);
  } else if (layout.luma_columns == 1) {
    ycc_to_rgb(luma, samples(1, y) + x, samples(2, y) + x, region_.width, row);
  } else {
    const auto chroma = [&](int component) {
      return ChromaRows{samples(component, near) + x / 2,
                        half_height ? samples(component, far) + x / 2 : nullptr};
    };
    const int lead = x % 2;  // Upsampling starts on an even pixel.
    upsample_to_rgb(luma - lead, chroma(1), chroma(2), region_.width + lead,
                    {row[0] - lead, row[1] - lead, row[2] - lead, nullptr});
  }
  return true;
}

}  // namespace headrace::jpeg
