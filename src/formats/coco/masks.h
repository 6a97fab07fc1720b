#pragma once

#include <string_view>

#include "headrace/image.h"

namespace headrace {

// Sets the pixels of one COCO segmentation, which is JSON, to 1: polygons, as pycocotools draws
// them, or run lengths as numbers or as text. `mask` is row-major. Throws Error.
void draw_segmentation(std::string_view json, Size size, uint8_t* mask);

}  // namespace headrace
