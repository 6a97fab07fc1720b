#pragma once

#include <array>
#include <vector>

#include "formats/reading/column_builders.h"
#include "formats/reading/records.h"

namespace headrace {

// One COCO file in flat arrays. Objects are grouped by image, and otherwise in the file's order.
struct CocoAnnotations {
  struct Image {
    int64_t id = 0;
    Size size = {};  // 0 where the file does not say.
  };
  struct Object {
    std::array<float, 6> box{};  // Left, top, width, height, right and bottom.
    float area = 0;
    int32_t crowd = 0;
    int64_t category = 0;
    Place segmentation;  // In the plain bytes of the file.
  };

  std::vector<Image> images;
  RaggedBuilder<char> file_names;
  RaggedBuilder<Object> objects;
  RaggedBuilder<char> captions;  // A JSON list for each image, or no row at all.
  std::vector<float> keypoints;  // Three numbers for each point, and equally many for each object.
  RaggedBuilder<char> keypoint_names;

  // Throws an Error with the file and the offset.
  static CocoAnnotations parse(ByteView json, const std::string& path);

  void write(Bytes& out) const;
  static CocoAnnotations read(WireReader& in);
};

}  // namespace headrace
