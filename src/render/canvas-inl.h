// The last step of every pass: rows of pixels become the values of a canvas.
#if defined(HEADRACE_RENDER_CANVAS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_RENDER_CANVAS_INL_H_
#undef HEADRACE_RENDER_CANVAS_INL_H_
#else
#define HEADRACE_RENDER_CANVAS_INL_H_
#endif

#include <algorithm>
#include <cstring>

#include "base/simd-inl.h"
#include "render/canvas.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

inline constexpr int kFloats = kBytes / 4;
inline constexpr hn::Rebind<uint16_t, hn::ScalableTag<float>> kHalfU16;

// Both round to nearest even, as PyTorch does. Highway truncates, where it has no instruction.
HWY_INLINE auto to_bfloat16(F32s values) {
  const auto bits = hn::BitCast(kU32, values);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(kU32, 1));
  const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, odd), hn::Set(kU32, 0x7FFF)));
  return hn::TruncateTo(kHalfU16, hn::IfThenElse(hn::RebindMask(kU32, hn::IsNaN(values)),
                                                 hn::Set(kU32, 0x7FC0), rounded));
}

HWY_INLINE auto to_float16(F32s values) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::BitCast(kHalfU16, hn::DemoteTo(hn::Rebind<hwy::float16_t, decltype(kF32)>(), values));
#else
  const auto bits = hn::BitCast(kI32, hn::Abs(values));
  const auto odd = hn::And(hn::ShiftRight<13>(bits), hn::Set(kI32, 1));
  const auto normal =
      hn::ShiftRight<13>(hn::Add(hn::Add(bits, odd), hn::Set(kI32, 0xFFF - ((127 - 15) << 23))));
  // Below the normal range, adding a half leaves the rounded value in the lowest bits.
  const auto half = hn::Set(kF32, 0.5F);
  const auto tiny =
      hn::Sub(hn::BitCast(kI32, hn::Add(hn::Abs(values), half)), hn::BitCast(kI32, half));
  auto result = hn::IfThenElse(hn::Lt(bits, hn::Set(kI32, (127 - 14) << 23)), tiny,
                               hn::Min(normal, hn::Set(kI32, 0x7C00)));
  result = hn::IfThenElse(hn::RebindMask(kI32, hn::IsNaN(values)), hn::Set(kI32, 0x7E00), result);
  const auto sign = hn::And(hn::ShiftRight<16>(hn::BitCast(kI32, values)), hn::Set(kI32, 0x8000));
  return hn::TruncateTo(kHalfU16, hn::BitCast(kU32, hn::Or(result, sign)));
#endif
}

template <DType kType>
HWY_INLINE auto encode(F32s values) {
  if constexpr (kType == DType::kFloat16) {
    return to_float16(values);
  } else if constexpr (kType == DType::kBfloat16) {
    return to_bfloat16(values);
  } else {
    return values;
  }
}

// Stores `vector_at(i)` for each i that starts a vector, and nothing outside the `count` values.
template <class VectorAt>
HWY_INLINE void store_all(size_t count, uint8_t* bytes, bool stream, const VectorAt& vector_at) {
  using Tag = hn::DFromV<decltype(vector_at(0))>;
  using Lane = hn::TFromD<Tag>;
  constexpr Tag kTag;
  constexpr size_t kLanes = hn::MaxLanes(kTag);
  auto* out = reinterpret_cast<Lane*>(bytes);
  if (count < kLanes) {
    HWY_ALIGN Lane all[kLanes];
    hn::Store(vector_at(0), kTag, all);
    std::memcpy(out, all, count * sizeof(Lane));
    return;
  }
  if constexpr (kLanes * sizeof(Lane) >= 16) {
    if (stream && (reinterpret_cast<uintptr_t>(out) | count * sizeof(Lane)) % 64 == 0) {
      for (size_t i = 0; i < count; i += kLanes) hn::Stream(vector_at(i), kTag, out + i);
      return;
    }
  }
  for (size_t i = 0; i + kLanes < count; i += kLanes) hn::StoreU(vector_at(i), kTag, out + i);
  hn::StoreU(vector_at(count - kLanes), kTag, out + count - kLanes);
}

HWY_INLINE F32s load_as_floats(const uint8_t* pixels) {
  return hn::ConvertTo(kF32, hn::PromoteTo(kI32, hn::LoadU(kQuarterU8, pixels)));
}

// Writes rows to a target. It works out once what is the same for all of them.
class RowWriter {
 public:
  explicit RowWriter(const Target& target)
      : canvas_(*target.canvas),
        width_(target.box.width),
        planes_(target.planes),
        value_size_(size_of(canvas_.dtype)),
        origin_(canvas_.data + canvas_.offset(target.box.x, target.box.y, 0) * value_size_),
        row_stride_(canvas_.offset(0, 1, 0) * value_size_),
        plane_stride_(canvas_.offset(0, 0, 1) * value_size_),
        interleaves_(!canvas_.planar && canvas_.channels > 1) {
    if (!interleaves_ || canvas_.dtype == DType::kUint8) return;
    for (size_t i = 0; i < kPeriod + kFloats; ++i) {
      gains_[i] = canvas_.gain[i % canvas_.channels];
      biases_[i] = canvas_.bias[i % canvas_.channels];
    }
  }

  // Rows that lie `stride` bytes apart. They go to `y` and below it, or above if `upward`.
  struct Strip {
    int rows;
    size_t stride;
    bool upward;
  };

  // It may read a vector past the end of each plane.
  HWY_INLINE void write(int y, const PlaneRow& row, Strip strip = {1, 0, false}) const {
    uint8_t* out = origin_ + y * row_stride_;
    switch (canvas_.dtype) {
      case DType::kFloat32:
        return write_as<DType::kFloat32>(row, strip, out);
      case DType::kFloat16:
        return write_as<DType::kFloat16>(row, strip, out);
      case DType::kBfloat16:
        return write_as<DType::kBfloat16>(row, strip, out);
      default:
        return write_as<DType::kUint8>(row, strip, out);
    }
  }

  // A hint that a row will soon be written.
  HWY_INLINE void expect(int y) const {
    const int planes = interleaves_ ? 1 : canvas_.channels;
    const size_t bytes = width_ * value_size_ * (canvas_.channels / planes);
    for (int c = 0; c < planes; ++c) {
      const uint8_t* row = origin_ + y * row_stride_ + c * plane_stride_;
      for (size_t i = 0; i < bytes; i += 64) __builtin_prefetch(row + i, 1);
    }
  }

 private:
  static constexpr size_t kPeriod = 12;  // A multiple of every number of channels.
  static constexpr int kPiece = 256;     // Pixels that are interleaved at a time.

  [[nodiscard]] const uint8_t* plane(const PlaneRow& row, int channel) const {
    return row[planes_ == 1 ? 0 : channel];
  }

  template <DType kType, class Scale>
  static HWY_INLINE void convert(const uint8_t* pixels, size_t count, uint8_t* out, bool stream,
                                 const Scale& scale) {
    store_all(count, out, stream, [&](size_t i) HWY_ATTR {
      if constexpr (kType == DType::kUint8) {
        return hn::LoadU(kU8, pixels + i);
      } else {
        return encode<kType>(scale(load_as_floats(pixels + i), i));
      }
    });
  }

  template <DType kType>
  HWY_INLINE void write_as(const PlaneRow& row, Strip strip, uint8_t* out) const {
    const ptrdiff_t step = static_cast<ptrdiff_t>(row_stride_) * (strip.upward ? -1 : 1);
    if (interleaves_) {
      for (int y = 0; y < strip.rows; ++y) {
        write_interleaved<kType>(advanced(row, y * strip.stride), out + y * step);
      }
      return;
    }
    const size_t width = width_;
    const bool stream = canvas_.stream;
    for (int c = 0; c < canvas_.channels; ++c, out += plane_stride_) {
      const F32s gain = hn::Set(kF32, canvas_.gain[c]);
      const F32s bias = hn::Set(kF32, canvas_.bias[c]);
      const uint8_t* from = plane(row, c);
      for (int y = 0; y < strip.rows; ++y) {
        convert<kType>(from + y * strip.stride, width, out + y * step, stream,
                       [&](F32s pixels, size_t /*i*/)
                           HWY_ATTR { return hn::Add(hn::Mul(pixels, gain), bias); });
      }
    }
  }

  template <DType kType>
  HWY_NOINLINE void write_interleaved(const PlaneRow& row, uint8_t* out) const {
    const size_t channels = canvas_.channels;
    HWY_ALIGN uint8_t piece[kPiece * kMaxChannels];
    for (int x = 0; x < width_; x += kPiece) {
      const int count = std::min(kPiece, width_ - x);
      for (int i = 0; i < count; i += kBytes) {
        const auto load = [&](int c) HWY_ATTR { return hn::LoadU(kU8, plane(row, c) + x + i); };
        uint8_t* to = piece + i * channels;
        if (channels == 2) hn::StoreInterleaved2(load(0), load(1), kU8, to);
        if (channels == 3) hn::StoreInterleaved3(load(0), load(1), load(2), kU8, to);
        if (channels == 4) hn::StoreInterleaved4(load(0), load(1), load(2), load(3), kU8, to);
      }
      convert<kType>(piece, count * channels, out + x * channels * value_size_, canvas_.stream,
                     [&](F32s pixels, size_t i) HWY_ATTR {
                       const size_t phase = i % kPeriod;
                       return hn::Add(hn::Mul(pixels, hn::LoadU(kF32, gains_ + phase)),
                                      hn::LoadU(kF32, biases_ + phase));
                     });
    }
  }

  const Canvas canvas_;
  const int width_;
  const int planes_;
  const size_t value_size_;
  uint8_t* const origin_;
  const size_t row_stride_;
  const size_t plane_stride_;
  const bool interleaves_;
  float gains_[kPeriod + kFloats] = {};
  float biases_[kPeriod + kFloats] = {};
};

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
