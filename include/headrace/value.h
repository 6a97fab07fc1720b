#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/bytes.h"

namespace headrace {

enum class DType : uint8_t {
  kBool,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBfloat16,
  kFloat32,
  kFloat64,
};

size_t size_of(DType dtype);
bool is_float(DType dtype);
// NumPy's names. `dtype_named` throws Error for any other.
std::string_view name_of(DType dtype);
DType dtype_named(std::string_view name);

// Up to kMaxRank extents, without an allocation.
class Shape {
 public:
  static constexpr size_t kMaxRank = 8;
  // In a schema: an axis whose extent differs from row to row.
  static constexpr int64_t kRagged = -1;

  Shape() = default;
  Shape(std::initializer_list<int64_t> extents) : Shape(std::span(extents)) {}
  explicit Shape(std::span<const int64_t> extents) {
    for (const int64_t extent : extents) push_back(extent);
  }

  void push_back(int64_t extent);
  [[nodiscard]] size_t size() const { return rank_; }
  [[nodiscard]] int64_t operator[](size_t axis) const { return extents_[axis]; }
  [[nodiscard]] const int64_t* begin() const { return extents_.data(); }
  [[nodiscard]] const int64_t* end() const { return extents_.data() + rank_; }
  [[nodiscard]] bool ragged() const;
  [[nodiscard]] int64_t elements() const;
  // With another of as many axes: those in which they differ are ragged.
  [[nodiscard]] Shape merged(const Shape& other) const {
    Shape result;
    for (size_t i = 0; i < size(); ++i)
      result.push_back((*this)[i] == other[i] ? other[i] : kRagged);
    return result;
  }
  // The shape of `count` of these, stacked.
  [[nodiscard]] Shape stacked(int64_t count) const;
  bool operator==(const Shape&) const = default;

 private:
  std::array<int64_t, kMaxRank> extents_{};
  size_t rank_ = 0;
};

// One cell of a data set, or one column of a batch.
struct Value {
  enum class Kind : uint8_t {
    kMissing,
    kArray,         // Dense and row-major. A number is an array of no axes.
    kImage,         // An array of height x width x channels.
    kEncodedImage,  // The bytes of an image file.
    kText,          // UTF-8.
    kBytes,
    kJson,  // Its text.
    kList,  // Several values; see `list_of`.
    // The next two belong to the host, the program around the library (see HostWork).
    kOpaque,   // Bytes that only the host understands.
    kHostRow,  // Stands for a value that the host has yet to fetch: three int64 (table, key, row).
  };

  Kind kind = Kind::kMissing;
  DType dtype = DType::kUint8;
  Shape shape = {};
  ByteView bytes = {};
  // Keeps `bytes` alive. Null where they belong to a data set or to a reader's buffer; values that
  // the public API returns always have an owner, and nothing else refers to their memory.
  std::shared_ptr<const void> owner = nullptr;
  // Of an encoded image, if they are stored with it. A copy has none.
  ByteView seek_points = {};

  // Memory for the caller to fill through `writable`.
  static Value allocate(Kind kind, DType dtype, const Shape& shape);
  static Value copy_of(Kind kind, ByteView bytes);

  [[nodiscard]] bool is_array() const { return kind == Kind::kArray || kind == Kind::kImage; }
  // Along the first axis of an array. It points into this value, and has no owner.
  [[nodiscard]] Value row(int64_t index) const;
  // The same value in memory of its own.
  [[nodiscard]] Value copy() const;

  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  template <class T = uint8_t>
  [[nodiscard]] T* writable() const {
    return const_cast<T*>(as<T>().data());  // NOLINT(*-const-cast)
  }
};

// Takes bytes, text, arrays of one axis, and lists.
Value list_of(std::span<const Value> items);
// They point into the list, and share its owner.
std::vector<Value> items_of(const Value& list);

struct NamedValue {
  std::string name;
  Value value;
};

// The columns of one row.
using Sample = std::vector<NamedValue>;

// The values of one column for several rows: one array with the rows along its first axis, or a
// list if they are not arrays of one shape.
struct ValueColumn {
  std::string name;
  Value stacked;  // kMissing for a list.
  std::vector<Value> list;

  [[nodiscard]] bool is_list() const { return stacked.kind == Value::Kind::kMissing; }
  [[nodiscard]] int64_t size() const { return is_list() ? std::ssize(list) : stacked.shape[0]; }
  [[nodiscard]] Value operator[](int64_t row) const {
    return is_list() ? list[row] : stacked.row(row);
  }
};

}  // namespace headrace
