#pragma once

#include <array>
#include <cstdint>

#include "base/arithmetic.h"
#include "codec/jpeg/huffman.h"
#include "headrace/bytes.h"
#include "headrace/image.h"

namespace headrace::jpeg {

inline constexpr int kBlockSize = 64;
inline constexpr int kMaxComponents = 3;
inline constexpr int kMaxMcuBlocks = 6;
inline constexpr int kMaxSegmentBlocks = 24;
// A DC and an AC table for each component.
inline constexpr int kMaxTables = 2 * kMaxComponents;

inline constexpr int kProgressiveFrame = 0xC2;
inline constexpr int kHuffmanTables = 0xC4;
inline constexpr int kFirstRestart = 0xD0;
inline constexpr int kEndOfImage = 0xD9;
inline constexpr int kStartOfScan = 0xDA;
inline constexpr int kQuantizationTables = 0xDB;
inline constexpr int kRestartInterval = 0xDD;
inline constexpr int kComment = 0xFE;

// The row-major position of each coefficient, in the order of the bit stream.
inline constexpr std::array<uint8_t, kBlockSize> kZigzag = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

// How blocks form an MCU, and MCUs a segment: the run of MCUs in one row that follows a seek point.
struct Layout {
  int components = 0;    // 1 or 3.
  int luma_columns = 0;  // Luma blocks across an MCU; chroma has one block.
  int luma_rows = 0;
  // Whether Cr uses the Huffman tables of Cb, as it nearly always does. Fewer tables fit L1 better.
  bool shared_chroma_tables = true;

  [[nodiscard]] int luma_blocks() const { return luma_columns * luma_rows; }
  [[nodiscard]] int mcu_blocks() const { return luma_blocks() + components - 1; }
  [[nodiscard]] int mcu_width() const { return 8 * luma_columns; }
  [[nodiscard]] int mcu_height() const { return 8 * luma_rows; }
  [[nodiscard]] int segment_width() const { return components == 1 ? 128 : 64; }
  [[nodiscard]] int segment_mcus() const { return segment_width() / mcu_width(); }
  [[nodiscard]] int block_columns(int component) const { return component == 0 ? luma_columns : 1; }
  [[nodiscard]] int block_rows(int component) const { return component == 0 ? luma_rows : 1; }
  [[nodiscard]] int component_of(int block_in_mcu) const {
    return block_in_mcu < luma_blocks() ? 0 : block_in_mcu - luma_blocks() + 1;
  }
  [[nodiscard]] int tables() const { return dc_table(components - 1) + 2; }
  // The AC table is the next one.
  [[nodiscard]] int dc_table(int component) const {
    return 2 * (component == 2 && shared_chroma_tables ? 1 : component);
  }
  bool operator==(const Layout&) const = default;
};

// A JPEG that our decoders take: a progressive one, or a baseline one with one interleaved scan.
struct Frame {
  Size size;
  Layout layout;
  std::array<std::array<uint16_t, kBlockSize>, kMaxComponents> quantization{};  // Row-major.
  bool progressive = false;

  // Of a baseline file.
  int restart_interval = 0;  // In MCUs; 0 for none.
  std::array<HuffmanSpec, kMaxTables> huffman{};
  ByteView stuffed_scan;  // From the first byte of the scan to the end of the file.

  [[nodiscard]] int mcu_columns() const { return divide_up(size.width, layout.mcu_width()); }
  [[nodiscard]] int mcu_rows() const { return divide_up(size.height, layout.mcu_height()); }
  [[nodiscard]] int mcus() const { return mcu_columns() * mcu_rows(); }
  [[nodiscard]] int segment_columns() const {
    return divide_up(size.width, layout.segment_width());
  }
  [[nodiscard]] int segments() const { return segment_columns() * mcu_rows(); }
  [[nodiscard]] int interval_mcus() const {
    return restart_interval > 0 ? restart_interval : mcus();
  }
  [[nodiscard]] int intervals() const { return divide_up(mcus(), interval_mcus()); }
};

}  // namespace headrace::jpeg
