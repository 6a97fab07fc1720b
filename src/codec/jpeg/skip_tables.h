#pragma once

#include <array>
#include <cstdint>

#include "codec/jpeg/frame.h"
#include "codec/jpeg/huffman.h"

namespace headrace::jpeg {

// A state machine that walks a scan without a branch. Its state is the block's place in the MCU
// times kStride, plus the coefficients of the block that have been passed. A step is
//
//   skip = skips[table[state] + next kBits bits];  state = base[state] + skip.advance;
//
// after which the block has ended if `ends_block[state]` is set.
struct SkipTables {
  static constexpr int kBits = 11;
  // A look-up passes at most this many bits, so that one window serves three.
  static constexpr int kMaxBits = 19;
  // Passing 64 ends a block, 65 to 79 overfill it, and an end-of-block code lands beyond those.
  static constexpr int kEndOfBlock = 80;
  static constexpr int kStride = 160;
  static constexpr int kStates = kStride * kMaxMcuBlocks;

  struct Skip {
    uint8_t bits;  // 0 where the look-up cannot tell.
    uint8_t advance;
  };

  // Does only the work that the frame before has not done.
  void prepare(const Frame& frame);

  [[nodiscard]] static bool overfilled(uint32_t state) {
    return state % kStride > kBlockSize && state % kStride < kEndOfBlock;
  }
  [[nodiscard]] static int advance_of(const Symbol& symbol) {
    return symbol.end_of_block ? kEndOfBlock : symbol.advance;
  }
  // The first symbol of a block.
  [[nodiscard]] Symbol dc_symbol(int dc_table, uint64_t window) const;
  // The code that `state` reads with, unless it is overfilled.
  [[nodiscard]] const HuffmanCode& code_of(uint32_t state) const;

  // One table that knows nothing, then for each component: DC, one AC symbol, several AC symbols.
  std::array<Skip, (1 + 3 * kMaxComponents) << kBits> skips{};
  std::array<uint16_t, kStates> table{};
  std::array<uint16_t, kStates> base{};
  std::array<uint8_t, kStates> ends_block{};

  static constexpr int kDcBits = 8;
  struct Dc {
    uint8_t code_length;
    uint8_t size;
  };
  std::array<std::array<Dc, 1 << kDcBits>, kMaxComponents> dc{};
  std::array<HuffmanCode, kMaxTables> codes;
  Layout layout;
};

inline Symbol SkipTables::dc_symbol(int dc_table, uint64_t window) const {
  const Dc entry = dc[dc_table / 2][window >> (64 - kDcBits)];
  if (entry.code_length == 0) [[unlikely]] {
    return codes[dc_table].decode<kDcBits + 1>(window);
  }
  return {entry.code_length, entry.size};
}

}  // namespace headrace::jpeg
