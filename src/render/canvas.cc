#include "render/canvas.h"

#include <hwy/cache_control.h>

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/canvas.cc"
#include <hwy/foreach_target.h>

#include "render/canvas-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

template <DType kType>
HWY_INLINE void store_encoded(const float* values, size_t count, uint8_t* out) {
  store_all(count, out, false,
            [&](size_t i) HWY_ATTR { return encode<kType>(hn::LoadU(kF32, values + i)); });
}

template <class Integer>
void store_rounded(const float* values, size_t count, uint8_t* out) {
  for (size_t i = 0; i < count; ++i) {
    // In this order, NaN becomes 0.
    const float inside = std::min<float>(std::max(0.0F, values[i]), hwy::LimitsMax<Integer>());
    reinterpret_cast<Integer*>(out)[i] = static_cast<Integer>(std::lround(inside));
  }
}

// The last vector of a row overlaps the one before, since masked stores are slow on many CPUs.
template <size_t kLanes, class Item>
HWY_INLINE void paint_plane(Item* row, size_t stride, Size size, Item item) {
  const hn::CappedTag<Item, kLanes> tag;
  constexpr int kWidth = kLanes;
  if constexpr (kLanes > 1) {
    if (size.width < kWidth) return paint_plane<kLanes / 2>(row, stride, size, item);
  }
  const auto vector = hn::Set(tag, item);
  for (int y = 0; y < size.height; ++y, row += stride) {
    for (int x = 0; x + kWidth < size.width; x += kWidth) hn::StoreU(vector, tag, row + x);
    hn::StoreU(vector, tag, row + size.width - kWidth);
  }
}

template <class Item>
HWY_INLINE void paint_items(const Canvas& canvas, Box box, const uint8_t* color) {
  const size_t channels = canvas.channels;
  const size_t stride = canvas.offset(0, 1, 0);
  for (size_t c = 0; c < channels; ++c) {
    Item item{};
    std::memcpy(&item, color + c * sizeof(Item), sizeof(Item));
    Item* row =
        reinterpret_cast<Item*>(canvas.data) + canvas.offset(box.x, box.y, static_cast<int>(c));
    if (canvas.planar || channels == 1) {
      paint_plane<kBytes / sizeof(Item)>(row, stride, box.size(), item);
      continue;
    }
    for (int y = 0; y < box.height; ++y, row += stride) {
      for (int x = 0; x < box.width; ++x) row[x * channels] = item;
    }
  }
}

}  // namespace

// Narrow images go many rows at a time, which spares each row the calls and the set-up.
void copy_all_rows(RowReader& reader, const Target& target, bool mirror_x, bool mirror_y,
                   RowBuffer& rows) {
  constexpr int kStripRows = 32;  // Of one plane, up to 64 wide.
  const RowWriter writer(target);
  const auto [width, height] = target.box.size();
  const int strip = std::clamp(kStripRows / (divide_up(width, 64) * target.planes), 1, height);
  rows.reset(2 * strip, width, target.planes);
  const size_t plane_stride = rows.stride();
  for (int y = 0; y < height; y += strip) {
    const int count = std::min(strip, height - y);
    reader.read_rows(rows[0], rows.row_stride(), count);
    const uint8_t* from = rows.start(0);
    uint8_t* to = rows.start(strip) + width - kBytes;
    for (int i = mirror_x ? count * target.planes : 0; i > 0; --i) {
      for (int x = 0; x < width; x += kBytes) {
        hn::StoreU(reverse_bytes(hn::Load(kU8, from + x)), kU8, to - x);
      }
      from += plane_stride;
      to += plane_stride;
    }
    writer.write(mirror_y ? height - 1 - y : y, rows[mirror_x ? strip : 0],
                 {count, rows.row_stride(), mirror_y});
  }
}

void store_all_values(const float* values, size_t count, DType dtype, uint8_t* out) {
  switch (dtype) {
    case DType::kUint8:
      return store_rounded<uint8_t>(values, count, out);
    case DType::kUint16:
      return store_rounded<uint16_t>(values, count, out);
    case DType::kFloat16:
      return store_encoded<DType::kFloat16>(values, count, out);
    case DType::kBfloat16:
      return store_encoded<DType::kBfloat16>(values, count, out);
    default:
      return store_encoded<DType::kFloat32>(values, count, out);
  }
}

void paint_fill(const Canvas& canvas, const ImagePlan::Fill& fill) {
  HWY_ALIGN float values[kMaxChannels + kFloats] = {};
  for (int c = 0; c < canvas.channels; ++c) {
    const auto value = static_cast<float>(fill.color[c]);
    values[c] = fill.converted ? value : value * canvas.gain[c] + canvas.bias[c];
  }
  HWY_ALIGN uint8_t color[sizeof(float) * kMaxChannels];
  store_all_values(values, canvas.channels, canvas.dtype, color);
  switch (size_of(canvas.dtype)) {
    case 1:
      return paint_items<uint8_t>(canvas, fill.box, color);
    case 2:
      return paint_items<uint16_t>(canvas, fill.box, color);
    default:
      return paint_items<uint32_t>(canvas, fill.box, color);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(copy_all_rows);
HWY_EXPORT(store_all_values);
HWY_EXPORT(paint_fill);

void copy_rows(RowReader& reader, const Target& target, bool mirror_x, bool mirror_y,
               RowBuffer& rows) {
  HWY_DYNAMIC_DISPATCH(copy_all_rows)(reader, target, mirror_x, mirror_y, rows);
}

void store_values(const float* values, size_t count, DType dtype, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(store_all_values)(values, count, dtype, out);
}

void paint(const Canvas& canvas, const ImagePlan::Fill& fill) {
  HWY_DYNAMIC_DISPATCH(paint_fill)(canvas, fill);
}

void finish(const Canvas& canvas) {
  if (canvas.stream) hwy::FlushStream();
}

}  // namespace headrace
#endif
