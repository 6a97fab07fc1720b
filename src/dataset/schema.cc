#include "headrace/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headrace {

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
    case Field::Kind::kObject:
      break;
  }
  return "objects";
}

}  // namespace headrace
