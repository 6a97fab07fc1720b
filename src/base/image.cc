#include "headrace/image.h"

#include "base/fail.h"

namespace headrace {

Size checked_image_size(int64_t width, int64_t height) {
  if (width <= 0 || height <= 0) fail_data("the image has no pixels ({} x {})", width, height);
  if (width > kMaxImagePixels / height) {
    fail_data("the image claims {} x {} pixels, over the limit of {}", width, height,
              kMaxImagePixels);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace headrace
