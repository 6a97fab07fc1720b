#include "writer/fitting.h"

#include <fmt/ranges.h>

#include "formats/native/cell.h"

namespace headrace::native {
namespace {

using Kind = Value::Kind;

std::string describe(const Value& value) {
  if (value.is_array()) {
    return fmt::format("{} of shape ({})", name_of(value.dtype), fmt::join(value.shape, ", "));
  }
  if (value.kind == Kind::kText) return "text";
  return value.kind == Kind::kBytes ? "bytes" : "a value of another kind";
}

bool fits(const Field& field, const Value& value) {
  const Kind kind = value_kind(field);
  if (kind != Kind::kArray && kind != Kind::kImage) return value.kind == kind;
  return value.is_array() && value.dtype == field.dtype && takes_shape(field, value.shape) &&
         value.bytes.size() == value.shape.elements() * size_of(value.dtype);
}

}  // namespace

void Fitter::check(const ColumnSpec& column, const Value& value, ImageFacts& facts) try {
  const Field& field = column.field;
  if (value.kind == Kind::kMissing) return;
  if (value.bytes.size() >= kMaxReadSize) {
    fail_data("{} bytes reach the limit of {}", value.bytes.size(), kMaxReadSize);
  }
  if (value.kind == Kind::kEncodedImage && field.kind == Field::Kind::kImage) {
    return examine(field, value.bytes, facts);
  }
  if (!fits(field, value)) fail_data("it holds {}, not {}", to_string(field), describe(value));
  if (field.kind == Field::Kind::kClassLabel) {
    const int64_t label = value.as<int64_t>()[0];
    if (label < 0 || label >= std::ssize(field.names)) {
      fail_data("{} is not one of its {} classes", label, field.names.size());
    }
  }
} catch (const Error& error) {
  fail(error.kind(), "column '{}': {}", column.name, error.what());
}

void Fitter::examine(const Field& field, ByteView file, ImageFacts& facts) {
  if (field.channels % 2 == 0) fail_data("image files lose their alpha; give an array");
  facts.header = decoder_.open(file);
  facts.seek_points.clear();
  if (seek_points_) decoder_.find_seek_points(facts.seek_points);
}

void Fitter::check_given(const ColumnSpec& column, const Value& value, ImageFacts& facts,
                         std::optional<int64_t> row) try {
  check(column, value, facts);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kBadData) throw;
  fail_argument("{}{}", error.what(), row ? fmt::format(" (row {})", *row) : "");
}

}  // namespace headrace::native
