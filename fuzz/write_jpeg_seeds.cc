// Fills a folder with small JPEGs of every kind, for the fuzzer to start from.

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

#include "jpeg_oracle.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace headrace;
  if (argc != 2) return 2;
  std::filesystem::create_directories(argv[1]);
  // An EXIF segment with an orientation of 6.
  constexpr std::string_view kExif{
      "\xFF\xE1\0\x1E"
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0",
      32};
  Random random(5);
  for (int i = 0; i < 60; ++i) {
    const testing::JpegRecipe recipe = testing::random_recipe(random, i % 4 == 0 ? 100 : 40);
    const testing::Bytes file = testing::make_jpeg(recipe, random);
    std::ofstream(fmt::format("{}/{}.jpg", argv[1], i), std::ios::binary)
        << text_of(file).substr(0, 2) << (i % 5 == 0 ? kExif : "") << text_of(file).substr(2);
  }
}
