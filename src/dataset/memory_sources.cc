// Sources whose values are at hand.

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "base/hash.h"
#include "headrace/image.h"
#include "headrace/random.h"
#include "headrace/source.h"

namespace headrace {
namespace {

class ArraySource final : public Source {
 public:
  ArraySource(StridedArray array, Value::Kind kind)
      : array_(std::move(array)),
        kind_(kind),
        row_shape_(std::span(array_.shape.begin() + 1, array_.shape.end())),
        row_bytes_(row_shape_.elements() * size_of(array_.dtype)),
        dense_from_(array_.shape.size()),
        dense_bytes_(size_of(array_.dtype)) {
    const bool row_major = array_.strides.size() == 0;
    while (dense_from_ > 1 &&
           (row_major || array_.shape[dense_from_ - 1] == 1 ||
            array_.strides[dense_from_ - 1] == static_cast<int64_t>(dense_bytes_))) {
      dense_bytes_ *= array_.shape[--dense_from_];
    }
    row_stride_ = row_major ? static_cast<int64_t>(row_bytes_) : array_.strides[0];
  }

  [[nodiscard]] int64_t size() const override { return array_.shape[0]; }
  [[nodiscard]] Traits traits() const override { return {.packed = true, .row_bytes = row_bytes_}; }

  // A large array may be a file, which should not be read whole for this.
  [[nodiscard]] uint64_t fingerprint() const override {
    constexpr size_t kMaxBytes = size_t{1} << 20;
    uint64_t hash = hash64(bytes_of_items(std::span(array_.shape.begin(), array_.shape.end())),
                           static_cast<uint64_t>(array_.dtype));
    const auto rows = std::min(size(), static_cast<int64_t>(kMaxBytes / (row_bytes_ + 64) + 2));
    for (int64_t i = 0; i < rows; ++i) hash = hash64(value(size() * i / rows, {}).bytes, hash);
    return hash;
  }

  [[nodiscard]] bool copy_all(std::span<uint8_t> out) const override {
    if (dense_data() != nullptr) {
      std::copy_n(start_of(0), out.size(), out.data());
    } else {
      for (int64_t row = 0; row < size(); ++row) {
        gather(start_of(row), 1, out.data() + row * row_bytes_);
      }
    }
    return true;
  }

  [[nodiscard]] bool copy_rows(std::span<const int64_t> rows,
                               std::span<uint8_t> out) const override {
    for (size_t i = 0; i < rows.size(); ++i)
      gather(start_of(rows[i]), 1, out.data() + i * row_bytes_);
    return true;
  }

  [[nodiscard]] const uint8_t* dense_data() const override {
    return dense_from_ == 1 && (size() == 1 || row_stride_ == static_cast<int64_t>(row_bytes_))
               ? start_of(0)
               : nullptr;
  }

  // The CPU finds the rest of a longer row by itself.
  void prefetch(int64_t row) const override {
    const size_t bytes = std::min<size_t>(dense_bytes_, 4096);
    const uint8_t* start = start_of(row);
    for (size_t at = 0; at < bytes; at += 64) __builtin_prefetch(start + at);
  }

  [[nodiscard]] Value value(int64_t row, ByteView /*fetched*/) const override {
    if (dense_from_ == 1) return {kind_, array_.dtype, row_shape_, {start_of(row), row_bytes_}, {}};
    Value value = Value::allocate(kind_, array_.dtype, row_shape_);
    gather(start_of(row), 1, value.writable());
    return value;
  }

 private:
  [[nodiscard]] const uint8_t* start_of(int64_t row) const {
    return static_cast<const uint8_t*>(array_.data) + row * row_stride_;
  }

  uint8_t* gather(const uint8_t* from, size_t axis, uint8_t* out) const {
    if (axis == dense_from_) return std::copy_n(from, dense_bytes_, out);
    const int64_t count = array_.shape[axis];
    const int64_t stride = array_.strides[axis];
    if (axis + 1 == dense_from_ && dense_bytes_ == 1) {
      for (int64_t i = 0; i < count; ++i) out[i] = from[i * stride];
      return out + count;
    }
    for (int64_t i = 0; i < count; ++i) out = gather(from + i * stride, axis + 1, out);
    return out;
  }

  StridedArray array_;
  Value::Kind kind_;
  Shape row_shape_;
  size_t row_bytes_;
  size_t dense_from_;  // The axes from this one on are one run of `dense_bytes_`.
  size_t dense_bytes_;
  int64_t row_stride_;
};

// Keeps the values in flat arrays, since a Value is larger than most texts.
class ListSource final : public Source {
 public:
  explicit ListSource(std::span<const Value> values) {
    size_t total = 0;
    for (const Value& value : values) total += value.bytes.size() + (value.is_array() ? 7 : 0);
    bytes_.reserve(total);
    for (const Value& value : values) {
      // Arrays stay aligned for any type.
      const size_t start = value.is_array() ? (bytes_.size() + 7) / 8 * 8 : bytes_.size();
      bytes_.resize(start);
      bytes_.insert(bytes_.end(), value.bytes.begin(), value.bytes.end());
      entries_.push_back({start, value.bytes.size(), extents_.size(), value.kind, value.dtype,
                          static_cast<uint8_t>(value.shape.size())});
      extents_.insert(extents_.end(), value.shape.begin(), value.shape.end());
    }
  }

  [[nodiscard]] int64_t size() const override { return std::ssize(entries_); }
  [[nodiscard]] Traits traits() const override {
    return {.packed = true,
            .row_bytes = bytes_.size() / std::max<size_t>(entries_.size(), 1) + sizeof(Entry)};
  }

  [[nodiscard]] uint64_t fingerprint() const override {
    uint64_t hash = hash64(bytes_);
    for (const Entry& entry : entries_) hash = mix(hash + entry.size);
    return hash;
  }

  [[nodiscard]] Value value(int64_t row, ByteView /*fetched*/) const override {
    const Entry& entry = entries_[row];
    return {entry.kind,
            entry.dtype,
            Shape(std::span(extents_).subspan(entry.first_extent, entry.rank)),
            ByteView(bytes_).subspan(entry.start, entry.size),
            {}};
  }

 private:
  struct Entry {
    size_t start;
    size_t size;
    size_t first_extent;
    Value::Kind kind;
    DType dtype;
    uint8_t rank;
  };

  std::vector<Entry> entries_;
  std::vector<uint8_t> bytes_;
  std::vector<int64_t> extents_;
};

class HostSource final : public Source {
 public:
  HostSource(int64_t size, int64_t table, int64_t key, uint64_t fingerprint)
      : size_(size), table_(table), key_(key), fingerprint_(fingerprint) {}

  [[nodiscard]] int64_t size() const override { return size_; }
  [[nodiscard]] uint64_t fingerprint() const override {
    return make_key({fingerprint_, static_cast<uint64_t>(size_), static_cast<uint64_t>(key_)});
  }
  [[nodiscard]] bool needs_host() const override { return true; }
  [[nodiscard]] Value value(int64_t row, ByteView /*fetched*/) const override {
    return Value::copy_of(Value::Kind::kHostRow, bytes_of_items(std::array{table_, key_, row}));
  }

 private:
  int64_t size_;
  int64_t table_;
  int64_t key_;
  uint64_t fingerprint_;
};

}  // namespace

SourcePtr array_source(StridedArray array, Value::Kind kind) {
  if (array.shape.size() == 0) fail_argument("a column needs an axis of rows, but is one number");
  if (kind == Value::Kind::kImage &&
      (array.shape.size() != 4 || array.shape[3] < 1 || array.shape[3] > kMaxChannels)) {
    fail_argument("an array of images is N x height x width x channels, with 1 to {} channels",
                  kMaxChannels);
  }
  return std::make_shared<ArraySource>(std::move(array), kind);
}

SourcePtr list_source(std::span<const Value> values) {
  return std::make_shared<ListSource>(values);
}

SourcePtr host_source(int64_t size, int64_t table, int64_t key, uint64_t fingerprint) {
  return std::make_shared<HostSource>(size, table, key, fingerprint);
}

}  // namespace headrace
