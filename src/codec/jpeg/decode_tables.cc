#include "codec/jpeg/decode_tables.h"

#include <algorithm>

namespace headrace::jpeg {
namespace {

constexpr int kBits = DecodeTables::kBits;

// Where a coefficient, given in row-major order, lies in its block. Both passes of the inverse DCT
// multiply pairs, so rows and columns come in the order 0, 4, 2, 6, 1, 3, 5, 7. The first 32 are
// the left four columns: for each pair of rows, each column's two values.
constexpr int place_in_block(int natural) {
  constexpr std::array<int, 8> kRank = {0, 4, 2, 5, 1, 6, 3, 7};
  const int row = kRank[natural / 8];
  const int column = kRank[natural % 8];
  return (column / 4) * 32 + (row / 2) * 8 + (column % 4) * 2 + row % 2;
}

// A segment's blocks are stored by component, then by row, then by column.
int stored_block(const Layout& layout, int block) {
  const int mcu = block / layout.mcu_blocks();
  const int inner = block % layout.mcu_blocks();
  if (inner >= layout.luma_blocks()) return inner * layout.segment_mcus() + mcu;
  const int row = inner / layout.luma_columns;
  return (row * layout.segment_mcus() + mcu) * layout.luma_columns + inner % layout.luma_columns;
}

void build_positions(DecodeTables& tables) {
  const Layout& layout = tables.layout;
  tables.table.fill(0);
  tables.slot.fill(0);
  for (int block = 0; block < layout.segment_mcus() * layout.mcu_blocks(); ++block) {
    const int dc_table = layout.dc_table(layout.component_of(block % layout.mcu_blocks()));
    const int stored = stored_block(layout, block);
    const int first_slot = stored / kGroupBlocks * kGroupSize + stored % kGroupBlocks * 8;
    const int before = DecodeTables::kStart + block * kBlockSize;
    for (int k = 0; k < kBlockSize; ++k) {
      const int place = place_in_block(kZigzag[k]);
      tables.table[before + k] = static_cast<uint16_t>((dc_table + (k == 0 ? 0 : 1)) << kBits);
      tables.slot[before + k + 1] =
          static_cast<uint16_t>(first_slot + place / 8 * kGroupRow + place % 8);
    }
  }
}

void build_entries(DecodeTables& tables, int table) {
  int entry = table << kBits;
  // One bit is left for the sign, which is the first bit of the magnitude.
  tables.codes[table].for_each(kBits - 1, [&](const Symbol& symbol, int code) {
    const int count = 1 << (kBits - symbol.code_length);
    const int length = symbol.length() <= DecodeTables::kMaxBits ? symbol.length() : 0;
    std::fill_n(&tables.length[entry], count, length);
    std::fill_n(&tables.advance[entry], count, symbol.advance);
    std::fill_n(&tables.end_of_block[entry], count, symbol.end_of_block ? kBlockSize - 1 : 0);
    const int positive = -(code << symbol.size);
    const int negative = positive + 1 - (1 << symbol.size);
    std::fill_n(&tables.offset[entry], count / 2, static_cast<int16_t>(negative));
    std::fill_n(&tables.offset[entry + count / 2], count / 2, static_cast<int16_t>(positive));
    entry += count;
  });
  std::fill_n(&tables.length[entry], ((table + 1) << kBits) - entry, 0);
}

}  // namespace

void DecodeTables::prepare(const Frame& frame) {
  if (layout != frame.layout) {
    layout = frame.layout;
    build_positions(*this);
  }
  for (int i = 0; i < layout.tables(); ++i) {
    if (codes[i].assign(frame.huffman[i], i % 2 == 1)) build_entries(*this, i);
  }
  for (int component = 0; component < layout.components; ++component) {
    for (int k = 0; k < kBlockSize; ++k) {
      quantization[component][place_in_block(k)] =
          static_cast<int16_t>(frame.quantization[component][k]);
    }
  }
}

}  // namespace headrace::jpeg
