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
HWY_INLINE void store_rounded(const float* values, size_t count, uint8_t* out) {
  const F32s largest = hn::Set(kF32, hwy::LimitsMax<Integer>());
  store_all(count, out, false, [&](size_t i) HWY_ATTR {
    const F32s value = hn::LoadU(kF32, values + i);
    const F32s positive = hn::IfThenElseZero(hn::Gt(value, hn::Zero(kF32)), value);  // Not NaN.
    const F32s lifted = hn::Add(hn::Min(positive, largest), hn::Set(kF32, 0.5F));
    return hn::DemoteTo(hn::Rebind<Integer, decltype(kF32)>(), hn::ConvertTo(kI32, lifted));
  });
}

template <class Lane>
HWY_INLINE void load_widely(const uint8_t* in, size_t count, float* values) {
  const hn::Rebind<Lane, decltype(kF32)> tag;
  const auto widen = [&](const void* from, float* to) HWY_ATTR {
    const auto narrow = hn::LoadU(tag, static_cast<const Lane*>(from));
    if constexpr (std::is_integral_v<Lane>) {
      hn::StoreU(hn::ConvertTo(kF32, hn::PromoteTo(kI32, narrow)), kF32, to);
    } else {
      hn::StoreU(hn::PromoteTo(kF32, narrow), kF32, to);
    }
  };
  size_t i = 0;
  for (; i + kFloats <= count; i += kFloats) widen(in + i * sizeof(Lane), values + i);
  HWY_ALIGN uint8_t tail[kFloats * sizeof(Lane)] = {};
  std::memcpy(tail, in + i * sizeof(Lane), (count - i) * sizeof(Lane));
  widen(tail, values + i);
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
    for (int x = 0; x < box.width; ++x) row[x * channels] = item;
  }
  Item* first = reinterpret_cast<Item*>(canvas.data) + canvas.offset(box.x, box.y, 0);
  for (int y = 1; y < box.height && !canvas.planar && channels > 1; ++y)
    std::copy_n(first, box.width * channels, first + y * stride);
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
    // The CPU does not foresee rows that are written from the last to the first.
    if (mirror_y && strip == 1 && y + 2 < height && target.canvas->dtype == DType::kUint8)
      writer.expect(height - 3 - y);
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

void load_all_values(const uint8_t* in, size_t count, DType dtype, float* values) {
  switch (dtype) {
    case DType::kUint8:
      return load_widely<uint8_t>(in, count, values);
    case DType::kUint16:
      return load_widely<uint16_t>(in, count, values);
    case DType::kFloat16:
      return load_widely<hwy::float16_t>(in, count, values);
    case DType::kBfloat16:
      return load_widely<hwy::bfloat16_t>(in, count, values);
    default:
      std::memcpy(values, in, count * sizeof(float));
  }
}

void blend_all_values(float* values, float* others, size_t count, float share) {
  const auto blend = [&](auto tag, size_t i) HWY_ATTR {
    const auto own = hn::LoadU(tag, values + i);
    const auto other = hn::Mul(hn::LoadU(tag, others + i), hn::Set(tag, 1 - share));
    hn::StoreU(hn::Add(other, hn::Mul(own, hn::Set(tag, share))), tag, values + i);
    hn::StoreU(own, tag, others + i);
  };
  size_t i = 0;
  for (; i + kFloats <= count; i += kFloats) blend(kF32, i);
  for (; i < count; ++i) blend(hn::CappedTag<float, 1>(), i);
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
HWY_EXPORT(load_all_values);
HWY_EXPORT(blend_all_values);
HWY_EXPORT(paint_fill);

void copy_rows(RowReader& reader, const Target& target, bool mirror_x, bool mirror_y,
               RowBuffer& rows) {
  HWY_DYNAMIC_DISPATCH(copy_all_rows)(reader, target, mirror_x, mirror_y, rows);
}

void store_values(const float* values, size_t count, DType dtype, uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(store_all_values)(values, count, dtype, out);
}

void load_values(const uint8_t* in, size_t count, DType dtype, float* values) {
  HWY_DYNAMIC_DISPATCH(load_all_values)(in, count, dtype, values);
}

void blend_values(float* values, float* others, size_t count, float share) {
  HWY_DYNAMIC_DISPATCH(blend_all_values)(values, others, count, share);
}

void paint(const Canvas& canvas, const ImagePlan::Fill& fill) {
  HWY_DYNAMIC_DISPATCH(paint_fill)(canvas, fill);
}

void finish(const Canvas& canvas) {
  if (canvas.stream) hwy::FlushStream();
}

}  // namespace headrace
#endif
