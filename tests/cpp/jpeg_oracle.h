#pragma once

#include <map>
#include <optional>
#include <vector>

#include "headrace/cache.h"
#include "headrace/image.h"
#include "headrace/random.h"

// libjpeg-turbo, used plainly, as the maker of test files and the judge of their pixels.
namespace headrace::testing {

using Bytes = std::vector<uint8_t>;

struct JpegRecipe {
  Size size;
  int components = 3;
  int luma_columns = 1;
  int luma_rows = 1;
  int quality = 90;
  int noise = 30;  // From 0 for smooth to 255 for nothing but noise.
  int restart_interval = 0;
  bool optimize = false;
  bool separate_cr_tables = false;
  bool progressive = false;
};

// Any file that our own decoders should take.
JpegRecipe random_recipe(Random& random, int max_side);
Bytes make_jpeg(const JpegRecipe& recipe, Random& random);

struct Decoded {
  Size size;
  int channels = 0;
  bool warned = false;
  Bytes pixels;  // Interleaved.

  [[nodiscard]] Bytes crop(const Box& box) const;
};

// Empty if libjpeg fails.
std::optional<Decoded> decode_plainly(ByteView jpeg);

Box random_box(Random& random, Size size);
// Interleaved.
Bytes read_region(RowReader& reader, const Box& box, int channels);

class MapCache final : public Cache {
 public:
  ByteView get(const Hash128& key, Scratch<uint8_t>& /*storage*/) override {
    return values[key.low];
  }
  void put(const Hash128& key, ByteView value) override {
    values[key.low].assign(value.begin(), value.end());
    ++puts;
  }

  std::map<uint64_t, Bytes> values;
  int puts = 0;
};

}  // namespace headrace::testing
