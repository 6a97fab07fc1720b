// libjpeg's accurate integer inverse DCT, on one block in each 128 bits of a vector.
#if defined(HEADRACE_CODEC_JPEG_IDCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADRACE_CODEC_JPEG_IDCT_INL_H_
#undef HEADRACE_CODEC_JPEG_IDCT_INL_H_
#else
#define HEADRACE_CODEC_JPEG_IDCT_INL_H_
#endif

#include "base/simd-inl.h"
#include "codec/jpeg/coefficients.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {

inline constexpr int kBlocksPerVector = kBytes / 16;

// The transform as a matrix with 13 fractional bits. Row p holds, for outputs 0 to 3, the weights
// of input pair p: (0, 4), (2, 6), (1, 3), (5, 7). Outputs 7 to 4 negate the last two pairs.
alignas(16) inline constexpr int16_t kBasis[4][8] = {
    {8192, 8192, 8192, -8192, 8192, -8192, 8192, 8192},
    {10703, 4433, 4433, -10704, -4433, 10704, -10703, -4433},
    {11363, 9633, 9633, -2259, 6437, -11362, 2260, -6436},
    {6437, 2260, -11362, -6436, 2261, 9633, 9633, -11363}};

// Transforms four columns, whose pairs of rows are the four vectors at `coefficients`, and zeroes
// them.
HWY_INLINE void transform_columns(int16_t* coefficients, const int16_t* quantization, I32s* rows) {
  I16s pairs[4];
  for (int p = 0; p < 4; ++p) {
    int16_t* from = coefficients + p * jpeg::kGroupRow;
    pairs[p] = hn::Mul(hn::Load(kI16, from), hn::LoadDup128(kI16, quantization + 8 * p));
    hn::Store(hn::Zero(kI16), kI16, from);
  }
  const auto weigh = [&](int p, int output) HWY_ATTR {
    return multiply_pairs(pairs[p], set_pairs(kBasis[p][2 * output], kBasis[p][2 * output + 1]));
  };
  for (int i = 0; i < 2; ++i) {
    const I32s level = hn::Add(weigh(0, i), hn::Set(kI32, 1 << 10));
    const I32s tilt = weigh(1, i);
    for (const int output : {i, 3 - i}) {
      const I32s even = output == i ? hn::Add(level, tilt) : hn::Sub(level, tilt);
      const I32s odd = hn::Add(weigh(2, output), weigh(3, output));
      rows[output] = hn::ShiftRight<11>(hn::Add(even, odd));
      rows[7 - output] = hn::ShiftRight<11>(hn::Sub(even, odd));
    }
  }
}

// Turns kBlocksPerVector blocks of a group into pixels side by side, and zeroes the coefficients.
// Sets a sign bit of `overflow` if values are so large that libjpeg's 16-bit sums would wrap.
HWY_INLINE void inverse_dct(int16_t* coefficients, const int16_t* quantization, uint8_t* pixels,
                            size_t stride, I16s& overflow) {
  I32s left[8];
  I32s right[8];
  transform_columns(coefficients, quantization, left);
  transform_columns(coefficients + 4 * jpeg::kGroupRow, quantization + 32, right);

  const I32s bias = hn::Set(kI32, (128 << 18) + (1 << 17));
  for (int y = 0; y < 8; ++y) {
    const I16s row = pack_blocks(left[y], right[y]);
    overflow = hn::Or(overflow, hn::Xor(row, hn::Add(row, row)));
    const I32s pairs = hn::BitCast(kI32, row);
    const auto weigh = [&](I32s pair, int p) HWY_ATTR {
      return multiply_pairs(hn::BitCast(kI16, pair), hn::LoadDup128(kI16, kBasis[p]));
    };
    const I32s even = hn::Add(hn::Add(weigh(hn::Broadcast<0>(pairs), 0), bias),
                              weigh(hn::Broadcast<1>(pairs), 1));
    const I32s odd = hn::Add(weigh(hn::Broadcast<2>(pairs), 2), weigh(hn::Broadcast<3>(pairs), 3));
    const I16s samples = pack_blocks(hn::ShiftRight<18>(hn::Add(even, odd)),
                                     hn::Shuffle0123(hn::ShiftRight<18>(hn::Sub(even, odd))));
    hn::StoreU(hn::DemoteTo(kHalfU8, samples), kHalfU8, pixels + y * stride);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
