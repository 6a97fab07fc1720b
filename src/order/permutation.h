#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "headrace/random.h"

namespace headrace {

// A keyed shuffle of [0, size) that is computed on demand, so it needs no table.
//
// A Feistel network permutes the next power of two, and a value that falls outside the range is
// permuted again until it is inside.
class Permutation {
 public:
  Permutation(int64_t size, uint64_t key) : size_(size) {
    // Very narrow halves would reach only some of the permutations.
    const int bits = std::max<int>(static_cast<int>(std::bit_width(size_ - 1)), 6);
    low_bits_ = bits / 2;
    high_mask_ = (uint64_t{1} << (bits - low_bits_)) - 1;
    Random random(key);
    for (uint64_t& round_key : keys_) round_key = random.bits();
  }

  [[nodiscard]] int64_t operator[](int64_t position) const {
    const uint64_t low_mask = (uint64_t{1} << low_bits_) - 1;
    auto value = static_cast<uint64_t>(position);
    do {
      uint64_t low = value & low_mask;
      uint64_t high = value >> low_bits_;
      for (size_t round = 0; round < keys_.size(); round += 2) {
        high = (high + mix(keys_[round] + low)) & high_mask_;
        low = (low + mix(keys_[round + 1] + high)) & low_mask;
      }
      value = high << low_bits_ | low;
    } while (value >= size_);
    return static_cast<int64_t>(value);
  }

 private:
  uint64_t size_;
  int low_bits_;
  uint64_t high_mask_;
  std::array<uint64_t, 8> keys_{};
};

}  // namespace headrace
