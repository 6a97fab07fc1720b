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

template <class Item>
HWY_INLINE void paint_items(const Canvas& canvas, const Box& box, const uint8_t* color) {
  Item items[kMaxChannels] = {};
  std::memcpy(items, color, canvas.channels * sizeof(Item));
  const size_t stride = canvas.offset(0, 1, 0);
  const bool interleaved = !canvas.planar && canvas.channels > 1;
  for (int c = 0; c < canvas.channels; ++c) {
    Item* row = reinterpret_cast<Item*>(canvas.data) + canvas.offset(box.x, box.y, c);
    const hn::ScalableTag<Item> tag;
    const auto vector = hn::Set(tag, items[c]);
    const int lanes = static_cast<int>(hn::MaxLanes(tag));
    for (int y = 0; y < box.height; ++y, row += stride) {
      if (interleaved) {
        for (int x = 0; x < box.width; ++x)
          row[static_cast<size_t>(x) * canvas.channels] = items[c];
        continue;
      }
      int x = 0;
      for (; x + lanes < box.width; x += lanes) hn::StoreU(vector, tag, row + x);
      hn::SafeFillN(box.width - x, items[c], tag, row + x);
    }
  }
}

}  // namespace

void copy_all_rows(RowReader& reader, const Target& target, bool mirror_x, bool mirror_y,
                   const RowBuffer& rows) {
  const RowWriter writer(target);
  const auto [width, height] = target.box.size();
  const PlaneRow row = rows[0];
  const PlaneRow mirrored = rows[1];
  for (int y = 0; y < height; ++y) {
    reader.read_row(row);
    for (int c = 0; mirror_x && c < target.planes; ++c) {
      for (int x = 0; x < width; x += kBytes) {
        hn::StoreU(reverse_bytes(hn::Load(kU8, row[c] + x)), kU8, mirrored[c] + width - kBytes - x);
      }
    }
    writer.write(mirror_y ? height - 1 - y : y, mirror_x ? mirrored : row);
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
               const RowBuffer& rows) {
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
