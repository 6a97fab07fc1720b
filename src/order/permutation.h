#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "headrace/random.h"

namespace headrace {

// A keyed shuffle of [0, size) that is computed on demand, so it needs no table.
//
// A Feistel network permutes the next power of two, and a value that falls outside the range is
// permuted again until it is inside.
class Permutation {
 public:
  // `quick` halves the rounds if the range is wide enough for that to mix as well.
  Permutation(int64_t size, uint64_t key, bool quick = false)
      : size_(size), rounds_(quick && size > 4096 ? 4 : 8) {
    // Very narrow halves would reach only some of the permutations.
    const int bits = std::max<int>(static_cast<int>(std::bit_width(size_ - 1)), 6);
    low_bits_ = bits / 2;
    high_mask_ = (uint64_t{1} << (bits - low_bits_)) - 1;
    Random random(key);
    for (uint64_t& round_key : keys_) round_key = random.bits();
  }

  [[nodiscard]] int64_t operator[](int64_t position) const {
    std::array value{static_cast<uint64_t>(position)};
    do {
      permute(value);
    } while (value[0] >= size_);
    return static_cast<int64_t>(value[0]);
  }

  // The values from `first` on. Several at a time do not wait for each other's multiplications.
  void fill(int64_t first, std::span<int64_t> out) const {
    constexpr size_t kChunk = 256;
    std::array<uint16_t, kChunk> open{};
    for (; !out.empty(); first += kChunk, out = out.subspan(std::min(kChunk, out.size()))) {
      size_t count = std::min(kChunk, out.size());
      for (size_t i = 0; i < count; ++i)
        out[open[i] = static_cast<uint16_t>(i)] = first + static_cast<int64_t>(i);
      while (count > 0) {
        for (size_t i = 0; i < count; i += kLanes) {
          std::array<uint64_t, kLanes> values{};
          for (size_t k = 0; k < kLanes; ++k) values[k] = out[open[std::min(i + k, count - 1)]];
          permute(values);
          for (size_t k = 0; k < kLanes; ++k)
            out[open[std::min(i + k, count - 1)]] = static_cast<int64_t>(values[k]);
        }
        size_t outside = 0;
        for (size_t i = 0; i < count; ++i) {
          open[outside] = open[i];
          outside += static_cast<uint64_t>(out[open[i]]) >= size_ ? 1 : 0;
        }
        count = outside;
      }
    }
  }

 private:
  static constexpr size_t kLanes = 4;

  template <size_t kCount>
  void permute(std::array<uint64_t, kCount>& values) const {
    const uint64_t low_mask = (uint64_t{1} << low_bits_) - 1;
    std::array<uint64_t, kCount> low{};
    std::array<uint64_t, kCount> high{};
    for (size_t k = 0; k < kCount; ++k) {
      low[k] = values[k] & low_mask;
      high[k] = values[k] >> low_bits_;
    }
    for (size_t round = 0; round < rounds_; round += 2) {
      for (size_t k = 0; k < kCount; ++k)
        high[k] = (high[k] + mix(keys_[round] + low[k])) & high_mask_;
      for (size_t k = 0; k < kCount; ++k)
        low[k] = (low[k] + mix(keys_[round + 1] + high[k])) & low_mask;
    }
    for (size_t k = 0; k < kCount; ++k) values[k] = high[k] << low_bits_ | low[k];
  }

  uint64_t size_;
  size_t rounds_;
  int low_bits_;
  uint64_t high_mask_;
  std::array<uint64_t, 8> keys_{};
};

}  // namespace headrace
