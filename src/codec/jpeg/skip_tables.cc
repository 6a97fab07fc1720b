#include "codec/jpeg/skip_tables.h"

#include <algorithm>

namespace headrace::jpeg {
namespace {

using Skip = SkipTables::Skip;
constexpr int kLookupBits = SkipTables::kBits;

// A look-up of several symbols passes at most this many coefficients before its last symbol.
// Nearer than that to the end of a block, a later symbol could belong to the next block.
constexpr int kMaxLead = 10;

enum Kind : uint8_t { kDc, kOneAc, kSeveralAc };

int table_offset(int dc_table, Kind kind) { return (1 + 3 * (dc_table / 2) + kind) << kLookupBits; }

Skip skip_of(const Symbol& symbol) {
  if (symbol.length() > SkipTables::kMaxBits) return {};
  return {static_cast<uint8_t>(symbol.length()),
          static_cast<uint8_t>(SkipTables::advance_of(symbol))};
}

void build_single(const HuffmanCode& code, Skip* table) { code.fill(kLookupBits, table, &skip_of); }

// Builds the table for `bits` bits of look-ahead from the narrower ones: that of n bits is at
// `narrower + (1 << n)`. `leads` runs parallel to the tables.
void build_level(const HuffmanCode& code, int bits, const Skip* narrower, uint8_t* leads,
                 Skip* table) {
  uint8_t* lead = leads + (1 << bits);
  int filled = 0;
  code.for_each(bits, [&](const Symbol& symbol, int) {
    const int count = 1 << (bits - symbol.code_length);
    const int rest = bits - symbol.length();
    const Skip first = skip_of(symbol);
    if (symbol.end_of_block || rest <= 0) {
      std::fill_n(table + filled, count, first);
      std::fill_n(lead + filled, count, 0);
    } else {
      const int span = 1 << rest;
      Skip* __restrict out = table + filled;
      uint8_t* __restrict out_lead = lead + filled;
      for (int i = 0; i < span; ++i) {
        const Skip then = narrower[span + i];
        const auto joint_lead = static_cast<uint8_t>(first.advance + leads[span + i]);
        const auto joint_bits = static_cast<uint8_t>(first.bits + then.bits);
        const bool join =
            (then.bits != 0) & (joint_lead <= kMaxLead) & (joint_bits <= SkipTables::kMaxBits);
        out[i].bits = join ? joint_bits : first.bits;
        out[i].advance = join ? static_cast<uint8_t>(first.advance + then.advance) : first.advance;
        out_lead[i] = join ? joint_lead : 0;
      }
      for (int done = span; done < count; done *= 2) {  // The magnitude changes nothing.
        std::copy_n(out, done, out + done);
        std::copy_n(out_lead, done, out_lead + done);
      }
    }
    filled += count;
  });
  std::fill(table + filled, table + (1 << bits), Skip{});
  std::fill(lead + filled, lead + (1 << bits), 0);
}

void build_several(const HuffmanCode& code, Skip* table) {
  std::array<Skip, 1 << kLookupBits> narrower{};
  std::array<uint8_t, 2 << kLookupBits> leads{};
  for (int bits = 1; bits < kLookupBits; ++bits) {
    build_level(code, bits, narrower.data(), leads.data(), narrower.data() + (1 << bits));
  }
  build_level(code, kLookupBits, narrower.data(), leads.data(), table);
}

void build_dc(const HuffmanCode& code, std::span<SkipTables::Dc> table) {
  code.fill(SkipTables::kDcBits, table.data(), [](const Symbol& symbol) {
    return SkipTables::Dc{static_cast<uint8_t>(symbol.code_length),
                          static_cast<uint8_t>(symbol.size)};
  });
}

void build_states(SkipTables& tables) {
  const Layout& layout = tables.layout;
  for (int state = 0; state < layout.mcu_blocks() * SkipTables::kStride; ++state) {
    int block = state / SkipTables::kStride;
    int passed = state % SkipTables::kStride;
    const bool overfilled = SkipTables::overfilled(state);
    const bool ends = passed >= kBlockSize && !overfilled;
    if (ends) {
      block = (block + 1) % layout.mcu_blocks();
      passed = 0;
    }
    Kind kind = passed + kMaxLead < kBlockSize ? kSeveralAc : kOneAc;
    if (passed == 0) kind = kDc;
    const int offset = table_offset(layout.dc_table(layout.component_of(block)), kind);
    tables.table[state] = static_cast<uint16_t>(overfilled ? 0 : offset);
    tables.base[state] = static_cast<uint16_t>(block * SkipTables::kStride + passed);
    tables.ends_block[state] = ends ? 1 : 0;
  }
}

}  // namespace

void SkipTables::prepare(const Frame& frame) {
  if (layout != frame.layout) {
    layout = frame.layout;
    build_states(*this);
  }
  for (int i = 0; i < layout.tables(); i += 2) {
    if (codes[i].assign(frame.huffman[i], false)) {
      build_single(codes[i], &skips[table_offset(i, kDc)]);
      build_dc(codes[i], dc[i / 2]);
    }
    if (codes[i + 1].assign(frame.huffman[i + 1], true)) {
      build_single(codes[i + 1], &skips[table_offset(i, kOneAc)]);
      build_several(codes[i + 1], &skips[table_offset(i, kSeveralAc)]);
    }
  }
}

const HuffmanCode& SkipTables::code_of(uint32_t state) const {
  const int index = (table[state] >> kLookupBits) - 1;
  return codes[2 * (index / 3) + (index % 3 == kDc ? 0 : 1)];
}

}  // namespace headrace::jpeg
