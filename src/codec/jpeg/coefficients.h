#pragma once

#include <array>
#include <cstdint>

#include "codec/jpeg/frame.h"

namespace headrace::jpeg {

// Coefficients lie as the inverse DCT wants them, so it needs no shuffle to start. Four blocks that
// are neighbours in the image form a group of eight rows; a row has eight coefficients of each.
inline constexpr int kGroupBlocks = 4;
inline constexpr int kGroupRow = 8 * kGroupBlocks;
inline constexpr int kGroupSize = kBlockSize * kGroupBlocks;

// Where a coefficient, given in row-major order, lies in its block. Both passes of the inverse DCT
// multiply pairs, so rows and columns come in the order 0, 4, 2, 6, 1, 3, 5, 7. The first 32 are
// the left four columns: for each pair of rows, each column's two values.
constexpr int place_in_block(int natural) {
  constexpr std::array<int, 8> kRank = {0, 4, 2, 5, 1, 6, 3, 7};
  const int row = kRank[natural / 8];
  const int column = kRank[natural % 8];
  return (column / 4) * 32 + (row / 2) * 8 + (column % 4) * 2 + row % 2;
}

// Where each coefficient, in stream order, lies from the first slot of its block.
inline constexpr auto kSlots = [] {
  std::array<uint8_t, kBlockSize> slots{};
  for (int k = 0; k < kBlockSize; ++k) {
    const int place = place_in_block(kZigzag[k]);
    slots[k] = static_cast<uint8_t>(place / 8 * kGroupRow + place % 8);
  }
  return slots;
}();

constexpr size_t first_slot(size_t block) {
  return block / kGroupBlocks * kGroupSize + block % kGroupBlocks * 8;
}

// In the order of the coefficients of one block.
using Quantization = std::array<int16_t, kBlockSize>;

inline Quantization placed(const std::array<uint16_t, kBlockSize>& row_major) {
  Quantization result;
  for (int k = 0; k < kBlockSize; ++k)
    result[place_in_block(k)] = static_cast<int16_t>(row_major[k]);
  return result;
}

}  // namespace headrace::jpeg
