#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "headrace/value.h"

namespace headrace {

// What a column holds.
struct Field {
  enum class Kind : uint8_t {
    kImage,
    kClassLabel,
    kTensor,
    kText,
    kBytes,
    kJson,
    kBoxes,
    kMask,
    kKeypoints,
    kObject
  };

  Kind kind = Kind::kBytes;
  DType dtype = DType::kUint8;
  Shape shape = {};                     // Of a tensor.
  int channels = 0;                     // Of an image; encoded ones are converted to 1 or 3.
  bool orient = false;                  // Whether an image is turned upright by its EXIF tag.
  std::vector<std::string> names = {};  // Of the classes, or of the keypoints.
  std::string format = {};              // Of boxes.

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
  static Field json() { return {Kind::kJson}; }
  // N x 4, as "xyxy", "xywh" or "cxcywh". Throws Error for another format.
  static Field boxes(std::string format = "xyxy");
  // Height x width, or one of those for each object.
  static Field mask(DType dtype = DType::kUint8) { return {Kind::kMask, dtype}; }
  // Points x 2 or 3, or one of those for each object. Their names say which are left and right.
  static Field keypoints(std::vector<std::string> names = {}) {
    return {.kind = Kind::kKeypoints,
            .dtype = DType::kFloat32,
            .shape = {Shape::kRagged, Shape::kRagged, Shape::kRagged},
            .names = std::move(names)};
  }
  // Lists, and values of the host, which the library only passes on.
  static Field object() { return {Kind::kObject, DType::kUint8, {}, 0, false, {}}; }

  // Whether every row is an array of the same shape.
  [[nodiscard]] bool dense() const {
    return kind == Kind::kClassLabel || (kind == Kind::kTensor && !shape.ragged());
  }
  // Whether its values are places in the image of their row.
  [[nodiscard]] bool follows_image() const {
    return kind == Kind::kBoxes || kind == Kind::kMask || kind == Kind::kKeypoints;
  }
  bool operator==(const Field&) const = default;
};

// Image files are never compressed again.
enum class Compression : uint8_t { kRaw, kLz4, kZstd };

// A column of a native data set.
struct ColumnSpec {
  std::string name;
  Field field;
  Compression compression = Compression::kRaw;
};

using Schema = std::vector<ColumnSpec>;

std::string to_string(const Field& field);

}  // namespace headrace
