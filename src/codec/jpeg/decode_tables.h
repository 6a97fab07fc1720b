#pragma once

#include <array>
#include <cstdint>

#include "codec/jpeg/coefficients.h"
#include "codec/jpeg/huffman.h"

namespace headrace::jpeg {

// Look-up tables with which one symbol is decoded and stored without a branch. A position counts
// the coefficients of a segment in stream order, from kStart, and names the last one passed:
//
//   entry = table[position] + next kBits bits
//   position = (position + advance[entry]) | end_of_block[entry]
//   coefficients[slot[position]] = next length[entry] bits + offset[entry]
struct DecodeTables {
  static constexpr int kBits = 10;
  // A look-up passes at most this many bits, so that one window serves three.
  static constexpr int kMaxBits = 18;
  static constexpr int kEntries = kMaxTables << kBits;
  static constexpr int kStart = kBlockSize - 1;
  // One block before the segment, and one after it for a run that overfills the last block.
  static constexpr int kPositions = (kMaxSegmentBlocks + 2) * kBlockSize;

  // Does only the work that the frame before has not done.
  void prepare(const Frame& frame);

  // The slot of the DC coefficient of a block of the segment, counted in stream order.
  [[nodiscard]] int dc_slot(int block) const { return slot[kStart + 1 + block * kBlockSize]; }

  std::array<uint8_t, kEntries> length{};  // 0 where the look-up cannot tell.
  std::array<uint8_t, kEntries> advance{};
  std::array<uint8_t, kEntries> end_of_block{};
  std::array<int16_t, kEntries> offset{};  // Takes the code away and applies the sign.
  std::array<uint16_t, kPositions> table{};
  std::array<uint16_t, kPositions> slot{};

  alignas(16) std::array<Quantization, kMaxComponents> quantization{};
  std::array<HuffmanCode, kMaxTables> codes;
  Layout layout;
};

}  // namespace headrace::jpeg
