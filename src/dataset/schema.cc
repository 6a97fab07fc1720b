#include "headrace/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/fail.h"

namespace headrace {

Field Field::boxes(std::string format) {
  if (format != "xyxy" && format != "xywh" && format != "cxcywh") {
    fail_argument("the format of boxes is xyxy, xywh or cxcywh, not '{}'", format);
  }
  return {.kind = Kind::kBoxes,
          .dtype = DType::kFloat32,
          .shape = {Shape::kRagged, 4},
          .format = std::move(format)};
}

std::string to_string(const Field& field) {
  switch (field.kind) {
    case Field::Kind::kImage:
      return fmt::format("images of {} channels{}", field.channels,
                         field.orient ? "" : ", not turned upright");
    case Field::Kind::kClassLabel:
      return "class labels";
    case Field::Kind::kTensor:
      return fmt::format("{} of shape ({})", name_of(field.dtype), fmt::join(field.shape, ", "));
    case Field::Kind::kText:
      return "text";
    case Field::Kind::kBytes:
      return "bytes";
    case Field::Kind::kJson:
      return "JSON";
    case Field::Kind::kBoxes:
      return fmt::format("{} boxes, float32 of shape (N, 4)", field.format);
    case Field::Kind::kMask:
      return fmt::format("masks, {} of two or three axes", name_of(field.dtype));
    case Field::Kind::kKeypoints:
      return "keypoints, float32 of two or three axes with 2 or 3 numbers a point";
    case Field::Kind::kObject:
      break;
  }
  return "objects";
}

}  // namespace headrace
