#include "headrace/value.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/buffer_pool.h"
#include "base/fail.h"

namespace headrace {
namespace {

struct DTypeFacts {
  std::string_view name;
  size_t size;
};

// In the order of DType.
constexpr std::array<DTypeFacts, 13> kDTypes = {{{"bool", 1},
                                                 {"uint8", 1},
                                                 {"uint16", 2},
                                                 {"uint32", 4},
                                                 {"uint64", 8},
                                                 {"int8", 1},
                                                 {"int16", 2},
                                                 {"int32", 4},
                                                 {"int64", 8},
                                                 {"float16", 2},
                                                 {"bfloat16", 2},
                                                 {"float32", 4},
                                                 {"float64", 8}}};

}  // namespace

size_t size_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].size; }
bool is_float(DType dtype) { return dtype >= DType::kFloat16; }
std::string_view name_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].name; }

DType dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kDTypes, name, &DTypeFacts::name);
  if (found == kDTypes.end()) fail_argument("the dtype '{}' is not supported", name);
  return static_cast<DType>(found - kDTypes.begin());
}

void Shape::push_back(int64_t extent) {
  if (rank_ == kMaxRank) fail_argument("an array, or a batch of them, has over {} axes", kMaxRank);
  extents_[rank_++] = extent;
}

bool Shape::ragged() const { return std::find(begin(), end(), kRagged) != end(); }

int64_t Shape::elements() const {
  return std::accumulate(begin(), end(), int64_t{1}, std::multiplies<>());
}

Shape Shape::stacked(int64_t count) const {
  Shape result{count};
  for (const int64_t extent : *this) result.push_back(extent);
  return result;
}

Value Value::allocate(Kind kind, DType dtype, const Shape& shape) {
  const size_t size = shape.elements() * size_of(dtype);
  std::shared_ptr<uint8_t> memory = allocate_buffer(size);
  const ByteView bytes(memory.get(), size);
  return {kind, dtype, shape, bytes, std::move(memory)};
}

Value Value::copy_of(Kind kind, ByteView bytes) {
  return Value{kind, DType::kUint8, {}, bytes, nullptr}.copy();
}

Value Value::row(int64_t index) const {
  const size_t size = bytes.size() / shape[0];
  return {kind, dtype, Shape(std::span(shape.begin() + 1, shape.end())),
          bytes.subspan(index * size, size), nullptr};
}

Value Value::copy() const {
  std::shared_ptr<uint8_t> memory = allocate_buffer(bytes.size());
  std::copy_n(bytes.data(), bytes.size(), memory.get());  // Unlike ranges::copy, it is a memmove.
  const ByteView copied(memory.get(), bytes.size());
  return {kind, dtype, shape, copied, std::move(memory)};
}

// Each item is its kind, its type and its size in 8 bytes, and then its bytes, padded to 8.
Value list_of(std::span<const Value> items) {
  std::vector<uint64_t> words;
  for (const Value& item : items) {
    words.push_back(item.bytes.size() << 16 | static_cast<uint64_t>(item.dtype) << 8 |
                    static_cast<uint64_t>(item.kind));
    const size_t start = words.size();
    words.resize(start + (item.bytes.size() + 7) / 8);
    std::ranges::copy(item.bytes, reinterpret_cast<uint8_t*>(words.data() + start));
  }
  return Value::copy_of(Value::Kind::kList,
                        {reinterpret_cast<const uint8_t*>(words.data()), 8 * words.size()});
}

std::vector<Value> items_of(const Value& list) {
  std::vector<Value> items;
  for (ByteView rest = list.bytes; !rest.empty();) {
    uint64_t word = 0;
    std::copy_n(rest.data(), sizeof word, reinterpret_cast<uint8_t*>(&word));
    Value& item = items.emplace_back(Value{static_cast<Value::Kind>(word & 255),
                                           static_cast<DType>(word >> 8 & 255),
                                           {},
                                           rest.subspan(8, word >> 16),
                                           list.owner});
    if (item.is_array())
      item.shape = {static_cast<int64_t>(item.bytes.size() / size_of(item.dtype))};
    rest = rest.subspan(8 + (item.bytes.size() + 7) / 8 * 8);
  }
  return items;
}

}  // namespace headrace
