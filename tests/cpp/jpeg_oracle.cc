#include "jpeg_oracle.h"

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>

#include <jpeglib.h>

namespace headrace::testing {

namespace {

// DC together or apart, then bands of AC; each in up to three steps of precision.
std::vector<jpeg_scan_info> random_scans(Random& random, int components) {
  std::vector<jpeg_scan_info> scans;
  const auto add = [&](int component, int count, int first, int last) {
    for (int shift = random.below(3), high = 0; shift >= 0; high = shift--)
      scans.push_back({count, {component, component + 1, component + 2}, first, last, high, shift});
  };
  for (int c = 0, count = 0; c < components; c += count) {
    count = 1 + random.below(components - c);
    add(c, count, 0, 0);
  }
  for (int c = 0; c < components; ++c) {
    const int split = random.chance(0.5) ? 63 : 1 + random.below(62);
    add(c, 1, 1, split);
    if (split < 63) add(c, 1, split + 1, 63);
  }
  return scans;
}

}  // namespace

JpegRecipe random_recipe(Random& random, int max_side) {
  JpegRecipe recipe;
  recipe.size = {5 + random.below(max_side - 4), 1 + random.below(max_side)};
  const int kind = random.below(4);
  recipe.components = kind == 0 ? 1 : 3;
  recipe.luma_columns = kind >= 2 ? 2 : 1;
  recipe.luma_rows = kind == 3 ? 2 : 1;
  recipe.quality = random.chance(0.3) ? 100 : 5 + random.below(95);
  recipe.noise = std::array{0, 4, 30, 255}[random.below(4)];
  recipe.restart_interval = random.chance(0.35) ? 1 + random.below(random.chance(0.5) ? 9 : 90) : 0;
  recipe.separate_cr_tables = random.chance(0.15);
  recipe.optimize = random.chance(0.5) || recipe.separate_cr_tables;
  recipe.progressive = random.chance(0.35);
  return recipe;
}

Bytes make_jpeg(const JpegRecipe& recipe, Random& random) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr /*info*/) {};
  jpeg_create_compress(&info);
  unsigned char* memory = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&info, &memory, &size);
  info.image_width = recipe.size.width;
  info.image_height = recipe.size.height;
  info.input_components = recipe.components;
  info.in_color_space = recipe.components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, recipe.quality, FALSE);
  info.comp_info[0].h_samp_factor = recipe.luma_columns;
  info.comp_info[0].v_samp_factor = recipe.luma_rows;
  if (recipe.separate_cr_tables && recipe.components == 3) {
    info.comp_info[2].dc_tbl_no = info.comp_info[2].ac_tbl_no = 2;
  }
  info.restart_interval = recipe.restart_interval;
  info.optimize_coding = recipe.optimize ? TRUE : FALSE;
  const std::vector<jpeg_scan_info> scans = random_scans(random, recipe.components);
  if (recipe.progressive && random.chance(0.3)) {
    jpeg_simple_progression(&info);
  } else if (recipe.progressive) {
    info.scan_info = scans.data();
    info.num_scans = static_cast<int>(scans.size());
  }
  jpeg_start_compress(&info, TRUE);

  // Sawtooth waves, whose edges make large coefficients and colours that need clamping.
  const int slope_x = random.below(6);
  const int slope_y = random.below(6);
  Bytes row(static_cast<size_t>(recipe.size.width) * recipe.components);
  for (int y = 0; y < recipe.size.height; ++y) {
    for (int i = 0; i < std::ssize(row); ++i) {
      const int channel = i % recipe.components;
      const int wave = (i / recipe.components * slope_x * (channel + 1) + y * slope_y) % 256;
      const int noise = random.below(2 * recipe.noise + 1) - recipe.noise;
      row[i] = static_cast<uint8_t>(std::clamp(wave + noise, 0, 255));
    }
    uint8_t* start = row.data();
    jpeg_write_scanlines(&info, &start, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  Bytes file(memory, memory + size);
  std::free(memory);
  return file;
}

namespace {

bool decode_into(jpeg_decompress_struct& info, ByteView jpeg, Decoded& out) {
  static thread_local std::jmp_buf exit;
  info.client_data = &exit;
  info.err->error_exit = [](j_common_ptr failed) {
    std::longjmp(*static_cast<std::jmp_buf*>(failed->client_data), 1);
  };
  info.err->output_message = [](j_common_ptr /*info*/) {};
  if (setjmp(exit) != 0) return false;
  jpeg_mem_src(&info, jpeg.data(), jpeg.size());
  jpeg_read_header(&info, TRUE);
  out.size = {static_cast<int>(info.image_width), static_cast<int>(info.image_height)};
  jpeg_start_decompress(&info);
  out.channels = info.output_components;
  out.pixels.resize(out.size.pixels() * out.channels);
  while (info.output_scanline < info.output_height) {
    uint8_t* row = &out.pixels[size_t{info.output_scanline} * out.size.width * out.channels];
    jpeg_read_scanlines(&info, &row, 1);
  }
  out.warned = info.err->num_warnings > 0;
  return true;
}

}  // namespace

std::optional<Decoded> decode_plainly(ByteView jpeg) {
  jpeg_decompress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&info);
  Decoded decoded;
  const bool done = decode_into(info, jpeg, decoded);
  jpeg_destroy_decompress(&info);
  return done ? std::optional(std::move(decoded)) : std::nullopt;
}

Bytes Decoded::crop(const Box& box) const {
  Bytes result;
  for (int y = box.y; y < box.bottom(); ++y) {
    const uint8_t* row = &pixels[(static_cast<size_t>(y) * size.width + box.x) * channels];
    result.insert(result.end(), row, row + box.width * channels);
  }
  return result;
}

Box random_box(Random& random, Size size) {
  // Edges are where the faults are, so a quarter of the sides lie on one.
  const auto span = [&](int side) {
    const int begin = random.chance(0.25) ? 0 : random.below(side);
    return std::pair(begin, random.chance(0.25) ? side - begin : 1 + random.below(side - begin));
  };
  const auto [x, width] = span(size.width);
  const auto [y, height] = span(size.height);
  return {x, y, width, height};
}

Bytes read_region(RowReader& reader, const Box& box, int channels) {
  // Exactly the slack that a reader may use, so that a sanitizer sees any more.
  std::vector<Bytes> planes(channels, Bytes(box.width + 2 * RowReader::kSlack));
  PlaneRow row{};
  for (int c = 0; c < channels; ++c) row[c] = &planes[c][RowReader::kSlack];
  Bytes result(box.size().pixels() * channels);
  uint8_t* out = result.data();
  reader.start(box);
  for (int y = 0; y < box.height; ++y) {
    reader.read_row(row);
    for (int x = 0; x < box.width; ++x) {
      for (int c = 0; c < channels; ++c) *out++ = row[c][x];
    }
  }
  return result;
}

}  // namespace headrace::testing
