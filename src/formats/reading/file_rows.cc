// The rows of an array that lies in a file as it is.

#include "base/fail.h"
#include "base/hash.h"
#include "headrace/input.h"
#include "headrace/random.h"

namespace headrace {
namespace {

class FileRows final : public Source {
 public:
  FileRows(InputFile file, uint64_t offset, DType dtype, const Shape& shape)
      : file_(std::move(file)),
        offset_(offset),
        dtype_(dtype),
        rows_(shape[0]),
        shape_(std::span(shape.begin() + 1, shape.end())),
        row_bytes_(shape_.elements() * size_of(dtype)) {}

  [[nodiscard]] int64_t size() const override { return rows_; }
  [[nodiscard]] uint64_t fingerprint() const override {
    return hash64(bytes_of(file_.name()), make_key({file_.status.size, offset_, row_bytes_}));
  }
  [[nodiscard]] Traits traits() const override {
    return {file_.store().remote(), true, true, row_bytes_};
  }
  [[nodiscard]] const Store* describe(int64_t row, Extent& extent) const override {
    extent = file_.extent(offset_ + row * row_bytes_, row_bytes_);
    return &file_.store();
  }
  [[nodiscard]] Value value(int64_t /*row*/, ByteView fetched) const override {
    const Value value{Value::Kind::kArray, dtype_, shape_, fetched};
    return reinterpret_cast<uintptr_t>(fetched.data()) % size_of(dtype_) == 0 ? value
                                                                              : value.copy();
  }
  [[nodiscard]] std::string location(int64_t /*row*/) const override { return file_.path; }

 private:
  InputFile file_;
  uint64_t offset_;
  DType dtype_;
  int64_t rows_;
  Shape shape_;
  uint64_t row_bytes_;
};

}  // namespace

SourcePtr file_rows(InputFile file, uint64_t offset, DType dtype, const Shape& shape) {
  if (shape.size() == 0) fail_argument("a column needs an axis of rows, but is one number");
  return std::make_shared<FileRows>(std::move(file), offset, dtype, shape);
}

}  // namespace headrace
