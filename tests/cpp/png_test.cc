#include <gtest/gtest.h>
#include <png.h>
#include <zlib.h>

#include "codec/png/libpng.h"
#include "codec/png/plain_reader.h"
#include "headrace/error.h"
#include "headrace/simd.h"
#include "jpeg_oracle.h"

namespace headrace::testing {
namespace {

void add_chunk(Bytes& file, std::string_view name, ByteView data) {
  const size_t start = file.size();
  file.resize(start + 12 + data.size());
  png_save_uint_32(&file[start], static_cast<png_uint_32>(data.size()));
  std::ranges::copy(data, std::ranges::copy(name, &file[start + 4]).out);
  png_save_uint_32(&file[file.size() - 4],
                   static_cast<png_uint_32>(crc32_z(0, &file[start + 4], data.size() + 4)));
}

// Any stored bytes make an image, so these are noise: weak, which brings ties, or strong.
Bytes random_png(Random& random, bool damaged) {
  const int kind = random.below(5);
  const int color = std::array{0, 2, 3, 4, 6}[kind];
  const Size size{1 + random.below(90), 1 + random.below(30)};
  const size_t stride = 1 + size.width * std::array{1, 3, 1, 2, 4}[kind];
  const int noise = random.chance(0.5) ? 256 : 4;
  const auto bytes = [&](size_t count, int below) {
    Bytes result(count);
    for (uint8_t& byte : result) byte = static_cast<uint8_t>(random.below(below) - below / 2);
    return result;
  };
  Bytes stored = bytes(stride * size.height, noise);
  for (size_t at = 0; at < stored.size(); at += stride) stored[at] = random.below(5);
  const int fault = damaged ? random.below(5) : -1;
  if (fault == 0) stored[stored.size() - stride] = 5;
  if (fault == 1) stored.pop_back();
  uLongf deflated_size = compressBound(stored.size());
  Bytes deflated(deflated_size);
  compress2(deflated.data(), &deflated_size, stored.data(), stored.size(), random.below(10));
  deflated.resize(deflated_size);
  if (fault == 2) deflated[deflated.size() - 1 - random.below(4)] ^= 1;

  Bytes header{0, 0, 0, 0, 0, 0, 0, 0, 8, static_cast<uint8_t>(color), 0, 0, 0};
  png_save_uint_32(header.data(), size.width);
  png_save_uint_32(&header[4], size.height);
  Bytes file{0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
  add_chunk(file, "IHDR", header);
  if (color == 3) add_chunk(file, "PLTE", bytes(3 + 3 * random.below(256), 256));
  add_chunk(file, "tEXt", bytes_of("a"));
  const size_t split = random.below(deflated.size());
  add_chunk(file, "IDAT", ByteView(deflated).first(split));
  add_chunk(file, "IDAT", ByteView(deflated).subspan(split));
  add_chunk(file, "IEND", {});
  if (fault == 3) file[random.below(file.size())] ^= 1 << random.below(8);
  if (fault == 4) file.resize(random.below(file.size()));
  return file;
}

TEST(Png, AnyCropOfAnyPlainFileEqualsLibpng) {
  Random random(1);
  png::PlainReader reader;
  for (const std::string& target : simd_targets()) {
    use_simd_target(target);
    for (int i = 0; i < 150; ++i) {
      const Bytes file = random_png(random, false);
      Scratch<uint8_t> pixels;
      const ImageHeader header = decode_png(file, pixels);
      const Decoded expected{header.size, header.channels, false,
                             Bytes(pixels.span().begin(), pixels.span().end())};
      ASSERT_EQ(reader.open(file).value_or(ImageHeader{}).channels, header.channels);
      for (int crop = 0; crop < 3; ++crop) {
        const Box box = random_box(random, header.size);
        ASSERT_EQ(read_region(reader, box, header.channels), expected.crop(box)) << target << i;
      }
    }
  }
  use_simd_target(simd_targets().front());
}

TEST(Png, WhateverItsChunksAFileIsReadAsByLibpngOrLeftToIt) {
  Random random(3);
  png::PlainReader reader;
  const std::string exif("MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0\0\0\0\0", 26);
  const std::vector<std::pair<std::string, std::string>> extras = {
      {"eXIf", exif},     {"eXIf", std::string("Exif\0\0", 6) + exif},
      {"IDAT", ""},       {"IDAT", "more"},
      {"PLTE", "abcdef"}, {"PLTE", "ab"},
      {"tRNS", "a"},      {"tEXt", "a"},
      {"IEND", ""},       {"WHAT", ""}};
  int read = 0;
  int turned = 0;
  for (int i = 0; i < 600; ++i) {
    Bytes file = random_png(random, false);
    for (int added = 1 + random.below(2); added > 0; --added) {
      std::vector<size_t> starts;
      for (size_t at = 8; at < file.size(); at += 12 + png_get_uint_32(&file[at]))
        starts.push_back(at);
      const auto& [name, data] = extras[random.below(extras.size())];
      Bytes chunk;
      add_chunk(chunk, name, bytes_of(data));
      file.insert(file.begin() + static_cast<ptrdiff_t>(starts[random.below(starts.size())]),
                  chunk.begin(), chunk.end());
    }
    const std::optional<ImageHeader> ours = reader.open(file);
    if (!ours) continue;
    Scratch<uint8_t> pixels;
    const ImageHeader theirs = decode_png(file, pixels);
    ASSERT_EQ(ours->orientation.transpose, theirs.orientation.transpose) << i;
    ASSERT_EQ(read_region(reader, {0, 0, theirs.size.width, theirs.size.height}, theirs.channels),
              Bytes(pixels.span().begin(), pixels.span().end()))
        << i;
    ++read;
    turned += ours->orientation.transpose ? 1 : 0;
  }
  EXPECT_GT(read, 100);
  EXPECT_GT(turned, 20);
}

TEST(Png, ADamagedFileIsLeftToLibpng) {
  Random random(2);
  png::PlainReader reader;
  for (int i = 0; i < 500; ++i) EXPECT_FALSE(reader.open(random_png(random, true))) << i;
}

}  // namespace
}  // namespace headrace::testing
