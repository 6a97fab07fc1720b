#include <gtest/gtest.h>

#include <algorithm>

#include "codec/jpeg/jpeg_decoder.h"
#include "headrace/error.h"
#include "headrace/simd.h"
#include "jpeg_oracle.h"

namespace headrace::testing {
namespace {

class Jpeg : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { use_simd_target(GetParam()); }
  void TearDown() override { use_simd_target(simd_targets().front()); }

  Bytes decode(const Bytes& file, const Box& box, Cache* cache = nullptr) {
    const ImageHeader header = decoder_.open(file, cache);
    return read_region(decoder_, box, header.channels);
  }

  void expect_seeks_to_libjpegs_pixels(const Bytes& file, int crops) {
    const Decoded expected = decode_plainly(file).value_or(Decoded{});
    MapCache cache;
    for (int i = 0; i <= crops; ++i) {
      const Box box = i == 0 ? Box{0, 0, expected.size.width, expected.size.height}
                             : random_box(random_, expected.size);
      ASSERT_TRUE(decode(file, box, i % 4 == 3 ? nullptr : &cache) == expected.crop(box))
          << box.width << " x " << box.height << " at " << box.x << ", " << box.y;
      ASSERT_TRUE(decoder_.by_region());
    }
    EXPECT_LE(cache.puts, 1);
  }

  jpeg::JpegDecoder decoder_;
  Random random_{1};
};

TEST_P(Jpeg, AnyCropOfAnyUsualFileEqualsLibjpeg) {
  for (int i = 0; i < 150; ++i) {
    const JpegRecipe recipe = random_recipe(random_, i % 3 == 0 ? 24 : 200);
    SCOPED_TRACE(::testing::Message()
                 << "file " << i << ": " << recipe.size.width << " x " << recipe.size.height
                 << ", quality " << recipe.quality << ", restart " << recipe.restart_interval);
    expect_seeks_to_libjpegs_pixels(make_jpeg(recipe, random_), 4);
  }
}

TEST_P(Jpeg, AWideImageDecodesAcrossManyBands) {
  for (const auto& [luma, progressive] : {std::pair(1, false), {2, false}, {2, true}}) {
    const JpegRecipe recipe{
        .size = {4099, 203}, .luma_columns = luma, .luma_rows = luma, .progressive = progressive};
    expect_seeks_to_libjpegs_pixels(make_jpeg(recipe, random_), 2);
  }
}

TEST_P(Jpeg, OtherKindsGoToLibjpeg) {
  for (const JpegRecipe& recipe : {JpegRecipe{.size = {70, 50}, .luma_rows = 2},
                                   JpegRecipe{.size = {70, 50}, .luma_columns = 4},
                                   JpegRecipe{.size = {4, 50}, .luma_columns = 2}}) {
    const Bytes file = make_jpeg(recipe, random_);
    const Box box = random_box(random_, recipe.size);
    EXPECT_EQ(decode(file, box), decode_plainly(file).value_or(Decoded{}).crop(box));
    EXPECT_FALSE(decoder_.by_region());
  }
}

TEST_P(Jpeg, CoefficientsThatOverflowGiveLibjpegsPixels) {
  Bytes file = make_jpeg({.size = {96, 64}, .quality = 100, .noise = 255}, random_);
  const auto table = std::ranges::search(file, Bytes{0xFF, 0xDB}).begin() + 5;
  std::fill_n(table, 64, 255);
  const Box box{0, 0, 96, 64};
  EXPECT_EQ(decode(file, box), decode_plainly(file).value_or(Decoded{}).crop(box));
  EXPECT_FALSE(decoder_.by_region());
}

TEST_P(Jpeg, AFileCutAnywhereFailsEvenIfTheCropIsThere) {
  for (const bool progressive : {false, true}) {
    const Bytes file =
        make_jpeg({.size = {48, 32}, .restart_interval = 7, .progressive = progressive}, random_);
    for (auto end = file.begin() + 2; end != file.end(); ++end) {
      EXPECT_THROW(decode({file.begin(), end}, {0, 0, 8, 8}), Error) << end - file.begin();
    }
  }
}

TEST_P(Jpeg, AProgressiveFileThatLacksItsLastScansIsSmoothedByLibjpeg) {
  const Bytes whole = make_jpeg({.size = {64, 48}, .progressive = true}, random_);
  const Bytes marker{0xFF, 0xDA};
  const auto after_first = std::ranges::search(whole, marker).end();
  Bytes file(whole.begin(), std::search(after_first, whole.end(), marker.begin(), marker.end()));
  file.insert(file.end(), {0xFF, 0xD9});
  const Box box{0, 0, 64, 48};
  EXPECT_EQ(decode(file, box), decode_plainly(file).value_or(Decoded{}).crop(box));
  EXPECT_FALSE(decoder_.by_region());
}

// The parts of a progressive file: its start, and then each scan with the tables before it.
std::vector<Bytes> scans_of(const Bytes& file) {
  std::vector<Bytes> parts(1);
  bool in_scan = true;
  for (size_t at = 0; at + 2 < file.size(); ++at) {
    const int marker = file[at] == 0xFF ? file[at + 1] : 0;
    if (in_scan && (marker == 0xC4 || marker == 0xDA)) parts.emplace_back();
    if (marker == 0xC4 || marker == 0xDA) in_scan = marker == 0xDA;
    parts.back().push_back(file[at]);
  }
  return parts;
}

TEST_P(Jpeg, ScansOutOfOrderGoToLibjpeg) {
  Random random(3);
  int compared = 0;
  for (int i = 0; i < 60; ++i) {
    std::vector<Bytes> parts = scans_of(make_jpeg({.size = {40, 24}, .progressive = true}, random));
    const auto some = parts.begin() + 1 + random.below(std::ssize(parts) - 1);
    if (i % 3 == 0) parts.emplace_back(*some);
    if (i % 3 == 1) parts.erase(some);
    if (i % 3 == 2) std::swap(parts[1], parts.back());
    Bytes file;
    for (const Bytes& part : parts) file.insert(file.end(), part.begin(), part.end());
    file.insert(file.end(), {0xFF, 0xD9});
    const Box box{0, 0, 40, 24};
    const Decoded expected = decode_plainly(file).value_or(Decoded{{}, 0, true, {}});
    try {
      const Bytes pixels = decode(file, box);
      EXPECT_EQ(pixels, expected.pixels) << i;
      EXPECT_FALSE(decoder_.by_region()) << i;
      ++compared;
    } catch (const Error&) {
      EXPECT_TRUE(expected.warned) << i;
    }
  }
  EXPECT_GT(compared, 20);
}

TEST_P(Jpeg, ACodeThatNoTableHasIsAnError) {
  Bytes file = make_jpeg({.size = {64, 48}, .progressive = true}, random_);
  const auto header = std::ranges::search(file, Bytes{0xFF, 0xDA}).end();
  // All ones are no code. Spare bytes follow, so that the scan does not run out as well.
  Bytes damage{0xFF, 0, 0xFF, 0, 0xFF, 0};
  damage.resize(400);
  file.insert(header + header[1], damage.begin(), damage.end());
  EXPECT_THROW(decode(file, {0, 0, 8, 8}), Error);
}

TEST_P(Jpeg, ForgedSeekPointsAreHarmless) {
  const Bytes file = make_jpeg({.size = {200, 120}, .luma_columns = 2, .luma_rows = 2}, random_);
  const Box box{0, 0, 200, 120};
  const Bytes expected = decode(file, box);
  for (int i = 0; i < 100; ++i) {
    MapCache cache;
    decode(file, {0, 0, 1, 1}, &cache);
    Bytes& points = cache.values.begin()->second;
    ASSERT_FALSE(points.empty());
    points[random_.below(points.size())] ^= 1 << random_.below(8);
    decode(file, box, &cache);
    ASSERT_TRUE(decode(file, box) == expected) << "the decoder keeps something of the last image";
  }
}

INSTANTIATE_TEST_SUITE_P(, Jpeg, ::testing::ValuesIn(simd_targets()),
                         [](const auto& target) { return target.param; });

}  // namespace
}  // namespace headrace::testing
