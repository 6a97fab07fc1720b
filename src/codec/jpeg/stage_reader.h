// The bit stream of one scan of a progressive file, block by block. All of it is inlined into code
// that is compiled for each CPU, since it lives on shifts and on counting bits.

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "codec/jpeg/coefficients.h"
#include "codec/jpeg/progression.h"

namespace headrace::jpeg {

class StageTable {
 public:
  struct Entry {
    uint8_t length;  // Of the code and the value's bits; 0 where no code matches.
    uint8_t run;
    uint8_t size;
    bool end_of_band;
  };

  // Returns false if a symbol could overflow a coefficient, or has no place in such a scan.
  [[nodiscard]] bool assign(const Stage& stage, const HuffmanSpec& spec) {
    const int max_size = stage.refines ? 1 : 15 - stage.shift;
    if (std::ranges::any_of(spec.symbols, [&](int byte) { return (byte & 15) > max_size; }))
      return false;
    code_.assign(spec, stage.first > 0);
    code_.fill(kBits, entries_.data(), &entry_of);
    return true;
  }

  [[nodiscard, gnu::always_inline]] Entry look_up(uint64_t window) const {
    const Entry entry = entries_[window >> (64 - kBits)];
    if (entry.length > 0) [[likely]]
      return entry;
    return entry_of(code_.decode<kBits + 1>(window));
  }

 private:
  static constexpr int kBits = 9;

  static Entry entry_of(const Symbol& symbol) {
    return {static_cast<uint8_t>(symbol.length()), static_cast<uint8_t>(symbol.run),
            static_cast<uint8_t>(symbol.size), symbol.end_of_block || symbol.code_length == 0};
  }

  HuffmanCode code_;
  std::array<Entry, 1 << kBits> entries_;
};

// Reads one restart interval. Each method returns false where the stream is unsound; a block takes
// far fewer bits than a Scan lets it read past the end.
class StageReader {
 public:
  StageReader(const Stage& stage, const Scan& scan, int interval)
      : next_(scan.data() + scan.interval_start(interval) / 8),
        end_(scan.data() + scan.interval_start(interval + 1) / 8),
        stage_(&stage) {}

  [[nodiscard]] bool past_end() const { return bits_left() < 0; }
  [[nodiscard]] bool at_end() const { return bits_left() >= 0 && bits_left() < 8; }

  [[gnu::always_inline]] bool read_dc(const StageTable& table, int place, int16_t& coefficient) {
    refill();
    if (stage_->refines) {
      coefficient = static_cast<int16_t>(coefficient | take(1) << stage_->shift);
      return true;
    }
    const StageTable::Entry entry = table.look_up(window_);
    const int value = predictors_[place] += take_value(entry);
    coefficient = static_cast<int16_t>(value << stage_->shift);
    return entry.length > 0 && value == static_cast<int16_t>(value);
  }

  [[gnu::always_inline]] bool read_ac(const StageTable& table, int16_t* block, uint64_t& nonzero) {
    if (empty_blocks_ > 0) {
      --empty_blocks_;
      return true;
    }
    const int last = stage_->last;
    const int shift = stage_->shift;
    uint64_t added = 0;
    for (int k = stage_->first; k <= last; ++k) {
      refill();
      const StageTable::Entry entry = table.look_up(window_);
      if (entry.end_of_band) {
        if (!end_band(entry)) return false;
        break;
      }
      k += entry.run;
      if (k > last) return false;
      block[kSlots[k]] = static_cast<int16_t>(take_value(entry) << shift);
      added |= uint64_t{entry.size > 0} << k;
    }
    nonzero |= added;
    return true;
  }

  // Runs count only the coefficients that are still zero, and each other one that is passed gets a
  // bit. A list of the zeros gives both the end of a run and the number of such bits, with no loop.
  [[gnu::always_inline]] bool refine_ac(const StageTable& table, int16_t* block, uint64_t& nonzero,
                                        bool kept) {
    const int first = stage_->first;
    const int last = stage_->last;
    const int step = 1 << stage_->shift;
    const uint64_t band = (~uint64_t{0} >> (63 - last)) >> first << first;
    const uint64_t known = nonzero & band;
    uint64_t corrections = 0;
    int passed = 0;
    if (empty_blocks_ > 0) {
      --empty_blocks_;
    } else {
      std::array<uint8_t, kBlockSize + 8> zeros;
      const int count = list_bits(band ^ known, zeros.data());
      uint64_t added = 0;
      for (int zero = -1, k = 0; k < last;) {
        refill();
        const StageTable::Entry entry = table.look_up(window_);
        if (entry.end_of_band) {
          if (!end_band(entry)) return false;
          break;
        }
        zero += entry.run + 1;
        if (zero >= count) return false;
        k = zeros[zero];
        const int sign = static_cast<int>(take(entry.length) & 1) * 2 - 1;
        const int reached = k - first - zero;
        append(reached - passed, corrections);
        passed = reached;
        block[kSlots[k]] = static_cast<int16_t>(sign * step * entry.size);
        added |= uint64_t{entry.size} << k;
      }
      nonzero |= added;
    }
    const int total = std::popcount(known);
    refill();
    append(total - passed, corrections);
    if (!kept) return true;
    corrections <<= -total & 63;
    for (uint64_t rest = known; corrections != 0; rest &= rest - 1, corrections <<= 1) {
      int16_t& value = block[kSlots[std::countr_zero(rest)]];
      const int growth = step & -static_cast<int>(corrections >> 63);
      value = static_cast<int16_t>(value + ((growth ^ (value >> 15)) - (value >> 15)));
    }
    return true;
  }

 private:
  // For each byte, the places of its set bits, one in each byte.
  static constexpr auto kPlaces = [] {
    std::array<uint64_t, 256> places{};
    for (size_t byte = 0; byte < places.size(); ++byte) {
      for (int bit = 7; bit >= 0; --bit) {
        if ((byte >> bit & 1) != 0) places[byte] = places[byte] << 8 | bit;
      }
    }
    return places;
  }();

  [[gnu::always_inline]] static int list_bits(uint64_t bits, uint8_t* list) {
#pragma GCC unroll 8
    for (uint64_t low = 0; low < 64; low += 8) {
      const uint64_t places = kPlaces[bits >> low & 255] + low * 0x0101010101010101;
      std::memcpy(list + std::popcount(bits & ((uint64_t{1} << low) - 1)), &places, sizeof places);
    }
    return std::popcount(bits);
  }

  [[nodiscard]] ptrdiff_t bits_left() const { return 8 * (end_ - next_) + held_; }

  // Leaves at least 56 bits in the window.
  [[gnu::always_inline]] void refill() {
    window_ |= load_big_endian<uint64_t>(next_) >> held_;
    next_ += (63 - held_) >> 3;
    held_ |= 56;
  }

  [[gnu::always_inline]] uint64_t take(int count) {
    const uint64_t bits = window_ >> 1 >> (63 - count);
    window_ <<= count;
    held_ -= count;
    return bits;
  }

  [[gnu::always_inline]] int take_value(StageTable::Entry entry) {
    const Symbol symbol{.code_length = entry.length - entry.size, .size = entry.size};
    const int value = symbol.value(window_);
    take(entry.length);
    return value;
  }

  // At most one symbol may have been taken since the last refill.
  [[gnu::always_inline]] void append(int count, uint64_t& bits) {
    if (count > 32) [[unlikely]] {
      bits = bits << 32 | take(32);
      count -= 32;
      refill();
    }
    bits = bits << count | take(count);
  }

  [[gnu::always_inline]] bool end_band(StageTable::Entry entry) {
    take(entry.length);
    empty_blocks_ = (1 << entry.run) - 1 + static_cast<int>(take(entry.run));
    return entry.length > 0;
  }

  const uint8_t* next_;
  const uint8_t* end_;
  const Stage* stage_;
  uint64_t window_ = 0;
  int held_ = 0;
  int empty_blocks_ = 0;  // Those to come that gain no coefficient.
  std::array<int, kMaxComponents> predictors_{};
};

}  // namespace headrace::jpeg
