#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "codec/jpeg/encoder.h"
#include "headrace/writer.h"
#include "render/image_maker.h"

namespace headrace {

void Reencoding::check(const Schema& schema) const {
  if (max_side && *max_side < 1) fail_argument("max_side must be at least 1, not {}", *max_side);
  if (quality && (*quality < 1 || *quality > 100)) {
    fail_argument("quality must be from 1 to 100, not {}", *quality);
  }
  for (const auto& [name, field, compression] : schema) {
    if (max_side && field.follows_image()) {
      fail_argument("column '{}' would no longer fit images that max_side has shrunk", name);
    }
    if ((max_side || quality) && field.kind == Field::Kind::kImage && field.channels % 2 == 0) {
      fail_argument("the images of column '{}' have alpha, which JPEG cannot hold", name);
    }
  }
}

Value Reencoding::apply(const Value& image, const Field& field) const {
  constexpr int kDefaultQuality = 90;
  const bool encoded = image.kind == Value::Kind::kEncodedImage;
  if ((!max_side && !quality) || field.kind != Field::Kind::kImage) return image;
  if (!encoded && (!image.is_array() || image.dtype != DType::kUint8)) return image;

  thread_local ImageMaker images;
  ImagePlan& plan = encoded ? images.open_encoded(image, field) : images.open_array(image);
  const auto [width, height] = plan.size();
  const double scale = static_cast<double>(max_side.value_or(INT32_MAX)) / std::max(width, height);
  if (scale >= 1 && !quality) return image;
  if (scale < 1) {
    plan.resize(std::max(std::lround(width * scale), 1L), std::max(std::lround(height * scale), 1L),
                Interpolation::kBicubic);
  }
  return jpeg::encode(images.render(), quality.value_or(kDefaultQuality));
}

}  // namespace headrace
