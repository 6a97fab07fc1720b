#include "codec/jpeg/decode_tables.h"

#include <algorithm>

namespace headrace::jpeg {
namespace {

constexpr int kBits = DecodeTables::kBits;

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
    const size_t first = first_slot(stored_block(layout, block));
    const int before = DecodeTables::kStart + block * kBlockSize;
    for (int k = 0; k < kBlockSize; ++k) {
      tables.table[before + k] = static_cast<uint16_t>((dc_table + (k == 0 ? 0 : 1)) << kBits);
      tables.slot[before + k + 1] = static_cast<uint16_t>(first + kSlots[k]);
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
    quantization[component] = placed(frame.quantization[component]);
  }
}

}  // namespace headrace::jpeg
