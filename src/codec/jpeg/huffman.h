#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/big_endian.h"

namespace headrace::jpeg {

inline constexpr int kMaxCodeLength = 16;

// A Huffman table as the file gives it.
struct HuffmanSpec {
  std::array<uint8_t, kMaxCodeLength> counts{};  // Of the codes with 1, 2, ... bits.
  std::array<uint8_t, 256> symbols{};

  // Whether the codes fit their lengths and leave the all-ones code free, as the standard demands.
  [[nodiscard]] bool valid(bool ac) const;
  bool operator==(const HuffmanSpec&) const = default;
};

// What one code does. `size` bits of magnitude follow it in the stream.
struct Symbol {
  int code_length = 0;  // 0 where no code matches.
  int size = 0;
  int advance = 0;  // Coefficients passed, this one included.
  bool end_of_block = false;
  int run = 0;  // The high half of its byte.

  [[nodiscard]] int length() const { return code_length + size; }

  // The coefficient, given a window that starts at the code.
  [[nodiscard]] int value(uint64_t window) const {
    const int magnitude = static_cast<int>(((window << code_length) >> 1) >> (63 - size));
    const int mask = (1 << size) - 1;
    const int negative = (2 * magnitude - mask - 1) >> 31;  // A branch would be a coin toss.
    return magnitude - (mask & negative);
  }
};

// At least 57 bits of the stream, the first in the highest place.
inline uint64_t window_at(const uint8_t* stream, uint64_t bit) {
  return load_big_endian<uint64_t>(stream + (bit >> 3)) << (bit & 7);
}

// The canonical code of a valid spec. Look-up tables are built from it, and it decodes what is
// too long for them.
class HuffmanCode {
 public:
  // Returns false, and does nothing, if this is that code already.
  bool assign(const HuffmanSpec& spec, bool ac);

  // `kMinLength` is a length that the code at the head of `window` is known to reach.
  template <int kMinLength = 1>
  [[nodiscard]] Symbol decode(uint64_t window) const {
    const auto head = static_cast<uint32_t>(window >> (64 - kMaxCodeLength));
    int length = kMinLength;
    for (int i = kMinLength - 1; i < kMaxCodeLength; ++i) length += head >= limits_[i] ? 1 : 0;
    if (length > kMaxCodeLength) return {};
    return symbol(length, static_cast<int>(head >> (kMaxCodeLength - length)));
  }

  // Calls `visit(symbol, code)` for each code of at most `max_length` bits, in ascending order.
  template <class Visit>
  void for_each(int max_length, Visit visit) const {
    for (int length = 1; length <= max_length; ++length) {
      const int end = static_cast<int>(limits_[length - 1] >> (kMaxCodeLength - length));
      for (int code = end - spec_.counts[length - 1]; code < end; ++code) {
        visit(symbol(length, code), code);
      }
    }
  }

  // Fills a table of 2^bits entries, which the next bits index. Longer codes get an empty entry.
  template <class Entry, class EntryOf>
  void fill(int bits, Entry* table, EntryOf entry_of) const {
    Entry* out = table;
    for_each(bits, [&](const Symbol& found, int /*code*/) {
      out = std::fill_n(out, 1 << (bits - found.code_length), entry_of(found));
    });
    std::fill(out, table + (1 << bits), Entry{});
  }

 private:
  [[nodiscard]] Symbol symbol(int length, int code) const {
    const int byte = spec_.symbols[code + offsets_[length - 1]];
    const int size = byte & 15;
    const int run = byte >> 4;
    const bool end_of_block = ac_ && size == 0 && run != 15;
    return {length, size, end_of_block ? 1 : run + 1, end_of_block, run};
  }

  HuffmanSpec spec_;
  bool ac_ = false;
  bool assigned_ = false;
  // For each length: the first 16-bit pattern past its codes, and symbol index minus code.
  std::array<uint32_t, kMaxCodeLength> limits_{};
  std::array<int, kMaxCodeLength> offsets_{};
};

}  // namespace headrace::jpeg
