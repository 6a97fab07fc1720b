// Whatever the bytes: no bad access, the pixels of libjpeg-turbo or an error that it shares, and
// the same outcome for any crop, cache and SIMD target.

#include <cstdio>
#include <cstdlib>

#include "base/hash.h"
#include "codec/jpeg/jpeg_decoder.h"
#include "headrace/error.h"
#include "headrace/simd.h"
#include "jpeg_oracle.h"

namespace headrace::testing {
namespace {

constexpr int64_t kMaxPixels = 1 << 17;  // Larger images find nothing more, and slowly.

void require(bool condition, const char* what) {
  if (condition) return;
  std::fputs(what, stderr);
  std::abort();
}

std::optional<Bytes> try_region(jpeg::JpegDecoder& decoder, ByteView file, Cache* cache,
                                const Box& box) {
  try {
    return read_region(decoder, box, decoder.open(file, cache).channels);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void check(ByteView file) {
  static jpeg::JpegDecoder decoder;  // Kept, so that anything it carries over shows.
  static const std::vector<std::string> targets = simd_targets();
  Random random(hash64(file));
  use_simd_target(targets[random.below(targets.size())]);

  ImageHeader header;
  try {
    header = decoder.open(file, nullptr);
  } catch (const Error&) {
    return;
  }
  if (header.size.pixels() > kMaxPixels) return;
  MapCache cache;
  const Box box = random_box(random, header.size);
  const auto whole =
      try_region(decoder, file, &cache, {0, 0, header.size.width, header.size.height});
  const auto crop = try_region(decoder, file, &cache, box);
  require(whole.has_value() == crop.has_value(), "an error depends on the crop or the cache\n");

  const std::optional<Decoded> expected = decode_plainly(file);
  if (!whole || !crop) return require(!expected || expected->warned, "a sound file is refused\n");
  if (!expected) return require(false, "a file that libjpeg refuses is decoded\n");
  if (expected->channels != header.channels) return;  // CMYK, which we convert.
  require(*whole == expected->pixels, "the pixels differ from libjpeg's\n");
  require(*crop == expected->crop(box), "the crop differs from libjpeg's\n");

  // Forged points may give any pixels, but must stay inside the buffers.
  for (auto& [key, points] : cache.values) {
    if (points.empty()) continue;
    points[random.below(points.size())] = static_cast<uint8_t>(random.bits());
    try_region(decoder, file, &cache, box);
  }
}

}  // namespace
}  // namespace headrace::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  headrace::testing::check({data, size});
  return 0;
}
