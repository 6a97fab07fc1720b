#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "base/numbers.h"
#include "codec/png/libpng.h"
#include "dataset/converted.h"
#include "formats/json.h"
#include "headrace/input.h"

namespace headrace {
namespace {

Conversion as_kind(Value::Kind kind) {
  return [kind](const Value& value, int64_t /*row*/) {
    return Value{.kind = kind, .bytes = value.bytes};
  };
}

// One ragged axis takes what the others leave.
Shape shape_for(const Field& field, int64_t elements) {
  Shape shape;
  int64_t fixed = 1;
  for (const int64_t extent : field.shape) fixed *= extent == Shape::kRagged ? 1 : extent;
  for (const int64_t extent : field.shape) {
    shape.push_back(extent == Shape::kRagged ? elements / std::max<int64_t>(fixed, 1) : extent);
  }
  if (shape.elements() != elements) {
    fail_data("it has {} numbers, which are not {}", elements, to_string(field));
  }
  return shape;
}

Conversion conversion_for(const Field& from, const Field& to) {
  using Kind = Field::Kind;
  const bool bytes = from.kind == Kind::kBytes;
  const bool numbers = from.kind == Kind::kTensor || from.kind == Kind::kClassLabel;
  if (bytes && to.kind == Kind::kImage) return as_kind(Value::Kind::kEncodedImage);
  if ((bytes || from.kind == Kind::kJson) && to.kind == Kind::kText)
    return as_kind(Value::Kind::kText);
  if ((bytes || from.kind == Kind::kText) && to.kind == Kind::kJson) {
    return [](const Value& value, int64_t /*row*/) { return as_json(value); };
  }
  if (from.kind == Kind::kText && to.kind == Kind::kBytes) return as_kind(Value::Kind::kBytes);
  if (from.kind == Kind::kTensor && to.kind == Kind::kImage &&
      (from.shape.size() == 2 || from.shape.size() == 3)) {
    return [to](const Value& value, int64_t /*row*/) {
      Shape shape = value.shape;
      if (shape.size() == 2) shape.push_back(1);
      if (!value.is_array() || shape.size() != 3 || shape[2] != to.channels) {
        fail_data("an array of shape ({}) is not {}", fmt::join(value.shape, ", "), to_string(to));
      }
      return Value{Value::Kind::kImage, value.dtype, shape, value.bytes};
    };
  }
  if ((bytes || from.kind == Kind::kImage) && to.kind == Kind::kMask) {
    return [to](const Value& value, int64_t /*row*/) {
      return cast_numbers(value.is_array() ? value : decode_png_labels(value.bytes), to.dtype);
    };
  }
  const bool to_array = to.kind == Kind::kTensor || to.follows_image();
  if (!to_array || !(bytes || numbers)) return {};
  const bool reshapes = to.kind != Kind::kMask && std::ranges::count(to.shape, Shape::kRagged) < 2;
  if (bytes && !reshapes) return {};
  return [to, bytes, reshapes](const Value& value, int64_t /*row*/) {
    if (bytes ? value.bytes.size() % size_of(to.dtype) != 0 : !value.is_array()) {
      fail_data("a value of {} bytes is not {}", value.bytes.size(), to_string(to));
    }
    // Bytes are copied, since they may not be aligned.
    Value result = bytes ? value.copy() : cast_numbers(value, to.dtype);
    const auto elements = static_cast<int64_t>(result.bytes.size() / size_of(to.dtype));
    return Value{Value::Kind::kArray, to.dtype, reshapes ? shape_for(to, elements) : value.shape,
                 result.bytes, result.owner};
  };
}

}  // namespace

Column retyped(Column column, const Field& field) {
  const bool files =
      column.field.kind == Field::Kind::kImage || column.field.kind == Field::Kind::kBytes;
  if (files && field.kind == Field::Kind::kImage && field.channels != 1 && field.channels != 3) {
    fail_argument("image files are decoded to 1 or 3 channels, not {}", field.channels);
  }
  if (column.field.kind != Field::Kind::kImage || field.kind != Field::Kind::kImage) {
    Conversion conversion = conversion_for(column.field, field);
    if (!conversion) {
      fail_argument("column '{}' holds {} and cannot be read as {}", column.name,
                    to_string(column.field), to_string(field));
    }
    column.source = converted(std::move(column.source), std::move(conversion));
  }
  column.field = field;
  return column;
}

}  // namespace headrace
