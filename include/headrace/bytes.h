#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace headrace {

using ByteView = std::span<const uint8_t>;

struct Hash128 {
  uint64_t low = 0;
  uint64_t high = 0;

  bool operator==(const Hash128&) const = default;
};

// Gives memory of some size, aligned to 64 bytes. Any thread may call it, and let go of the result.
using Allocator = std::function<std::shared_ptr<uint8_t>(size_t size)>;

inline ByteView bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Working memory that is reused from one sample to the next. It is aligned for SIMD, is never
// initialised, and has `kSlack` bytes on either side that kernels may read and write.
template <class T>
class Scratch {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  static constexpr size_t kSlack = 256;

  // Makes room for `count` items. The former contents are lost.
  T* reset(size_t count) {
    // One giant image should not pin its memory for the rest of a run.
    const bool wasteful = capacity_ * sizeof(T) > (size_t{64} << 20) && count < capacity_ / 8;
    if (!memory_ || count > capacity_ || wasteful) {
      memory_.reset();
      capacity_ = count + count / 4;
      memory_.reset(
          static_cast<uint8_t*>(::operator new(capacity_ * sizeof(T) + 2 * kSlack, kAlignment)));
    }
    size_ = count;
    return data();
  }

  // As `reset`, but the former contents are kept.
  T* resize(size_t count) {
    if (count > capacity_) {
      Scratch larger;
      std::copy_n(data(), size_, larger.reset(count + size_));
      *this = std::move(larger);
    }
    size_ = count;
    return data();
  }

  [[nodiscard]] T* data() const {
    return memory_ ? reinterpret_cast<T*>(memory_.get() + kSlack) : nullptr;
  }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<T> span() const { return {data(), size_}; }

 private:
  static constexpr std::align_val_t kAlignment{64};
  struct Release {
    void operator()(uint8_t* memory) const { ::operator delete(memory, kAlignment); }
  };

  std::unique_ptr<uint8_t, Release> memory_;
  size_t capacity_ = 0;
  size_t size_ = 0;
};

}  // namespace headrace
