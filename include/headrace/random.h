#pragma once

#include <cstdint>
#include <initializer_list>

namespace headrace {

// SplitMix64's finaliser: a bijection in which each bit of the result depends on all of the input.
constexpr uint64_t mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9;
  value = (value ^ (value >> 27)) * 0x94D049BB133111EB;
  return value ^ (value >> 31);
}

inline constexpr uint64_t kGoldenGamma = 0x9E3779B97F4A7C15;

constexpr uint64_t make_key(std::initializer_list<uint64_t> parts) {
  uint64_t key = 0;
  for (const uint64_t part : parts) key = mix(key + kGoldenGamma + mix(part + kGoldenGamma));
  return key;
}

// Random numbers that follow from a key and a counter alone. The distributions are our own, since
// those of <random> differ between standard libraries.
class Random {
 public:
  explicit constexpr Random(uint64_t key) : counter_(key) {}

  constexpr uint64_t bits() { return mix(counter_ += kGoldenGamma); }
  // In [0, 1).
  constexpr double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  constexpr double uniform(double low, double high) { return low + (high - low) * uniform(); }
  constexpr bool chance(double probability) { return uniform() < probability; }
  // In [0, count).
  template <class Integer>
  constexpr Integer below(Integer count) {
    return static_cast<Integer>((__uint128_t{bits()} * static_cast<uint64_t>(count)) >> 64);
  }

 private:
  uint64_t counter_;
};

}  // namespace headrace
