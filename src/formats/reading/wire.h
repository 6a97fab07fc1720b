// Numbers, strings and arrays as the native format and the indexes store them.

#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <vector>

#include "base/fail.h"
#include "headrace/bytes.h"

namespace headrace {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::vector<uint8_t>;

inline void put_bytes(Bytes& out, ByteView bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

template <class Stored, class Given>
void put(Bytes& out, Given given) {
  const auto stored = static_cast<Stored>(given);
  out.resize(out.size() + sizeof stored);
  std::memcpy(&out[out.size() - sizeof stored], &stored, sizeof stored);
}

inline void put_text(Bytes& out, std::string_view text) {
  put<uint32_t>(out, text.size());
  put_bytes(out, bytes_of(text));
}

template <class Items>
void put_array(Bytes& out, const Items& items) {
  const std::span all(items.begin(), items.end());
  put<uint64_t>(out, all.size());
  put_bytes(out, {reinterpret_cast<const uint8_t*>(all.data()), all.size_bytes()});
}

template <class Items, class PutItem>
void put_list(Bytes& out, const Items& items, const PutItem& put_item) {
  put<uint32_t>(out, std::size(items));
  for (const auto& item : items) put_item(out, item);
}

[[noreturn]] inline void fail_damaged(std::string_view path, std::string_view what) {
  fail_data("{} is damaged: {}", path, what);
}

// Reads what the functions above write. Throws an Error that names `path`.
class WireReader {
 public:
  WireReader(ByteView bytes, std::string_view path) : rest_(bytes), path_(path) {}

  void require(bool condition, std::string_view what) const {
    if (!condition) fail_damaged(path_, what);
  }

  ByteView bytes(size_t count) {
    require(count <= rest_.size(), "a record ends early");
    const ByteView result = rest_.first(count);
    rest_ = rest_.subspan(count);
    return result;
  }

  template <class Stored>
  Stored get() {
    Stored stored{};
    std::memcpy(&stored, bytes(sizeof stored).data(), sizeof stored);
    return stored;
  }

  // Small enough that the sum of two cannot overflow.
  int64_t count() {
    const auto number = get<uint64_t>();
    require(number < uint64_t{1} << 62, "a count is too large");
    return static_cast<int64_t>(number);
  }

  std::string text() { return std::string(text_of(bytes(get<uint32_t>()))); }

  template <class T>
  std::vector<T> array() {
    const auto size = get<uint64_t>();
    require(size <= rest_.size() / sizeof(T), "a record ends early");
    std::vector<T> items(size);
    if (size > 0) std::memcpy(items.data(), bytes(size * sizeof(T)).data(), size * sizeof(T));
    return items;
  }

  template <class GetItem>
  auto list(const GetItem& get_item) {
    std::vector<decltype(get_item())> items;
    for (auto left = get<uint32_t>(); left > 0; --left) items.push_back(get_item());
    return items;
  }

  [[nodiscard]] ByteView rest() const { return rest_; }

 private:
  ByteView rest_;
  std::string_view path_;
};

}  // namespace headrace
