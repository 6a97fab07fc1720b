#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "headrace/value.h"

namespace headrace {

// What a column holds.
struct Field {
  enum class Kind : uint8_t { kImage, kClassLabel, kTensor, kText, kBytes, kObject };

  Kind kind = Kind::kBytes;
  DType dtype = DType::kUint8;
  Shape shape;                     // Of a tensor.
  int channels = 0;                // Of an image; encoded ones are converted to 1 or 3.
  bool orient = false;             // Whether an image is turned upright by its EXIF tag.
  std::vector<std::string> names;  // Of the classes.

  static Field image(int channels = 3, bool orient = true) {
    return {Kind::kImage, DType::kUint8, {}, channels, orient, {}};
  }
  static Field class_label(std::vector<std::string> names) {
    return {Kind::kClassLabel, DType::kInt64, {}, 0, false, std::move(names)};
  }
  static Field tensor(DType dtype, const Shape& shape = {}) {
    return {Kind::kTensor, dtype, shape, 0, false, {}};
  }
  static Field text() { return {Kind::kText, DType::kUint8, {}, 0, false, {}}; }
  static Field bytes() { return {}; }
  // Values of the host that the library only passes on.
  static Field object() { return {Kind::kObject, DType::kUint8, {}, 0, false, {}}; }

  // Whether every row is an array of the same shape.
  [[nodiscard]] bool dense() const {
    return kind == Kind::kClassLabel || (kind == Kind::kTensor && !shape.ragged());
  }
  bool operator==(const Field&) const = default;
};

std::string to_string(const Field& field);

}  // namespace headrace
