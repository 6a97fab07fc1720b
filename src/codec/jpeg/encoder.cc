#include "codec/jpeg/encoder.h"

#include <array>
#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>

#include "base/fail.h"

namespace headrace::jpeg {
namespace {

// It may be left by longjmp, so it holds nothing that has a destructor.
bool compress(jpeg_compress_struct& info, const Value& image, int quality, uint8_t** file,
              unsigned long* size) {
  std::jmp_buf exit;
  info.client_data = &exit;
  info.err->error_exit = [](j_common_ptr failed) {
    std::longjmp(*static_cast<std::jmp_buf*>(failed->client_data), 1);  // NOLINT(cert-err52-cpp)
  };
  if (setjmp(exit) != 0) return false;  // NOLINT(cert-err52-cpp)
  jpeg_create_compress(&info);
  jpeg_mem_dest(&info, file, size);
  info.image_height = static_cast<JDIMENSION>(image.shape[0]);
  info.image_width = static_cast<JDIMENSION>(image.shape[1]);
  info.input_components = static_cast<int>(image.shape[2]);
  info.in_color_space = info.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, quality, TRUE);
  jpeg_start_compress(&info, TRUE);
  while (info.next_scanline < info.image_height) {
    uint8_t* row = image.writable() + info.next_scanline * image.shape[1] * image.shape[2];
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  return true;
}

}  // namespace

Value encode(const Value& image, int quality) {
  // libjpeg-turbo's own bound, so that it never allocates: whole MCUs at six bytes a pixel.
  unsigned long size = (image.shape[0] + 16) * (image.shape[1] + 16) * 6 + 2048;
  Scratch<uint8_t> room;
  uint8_t* file = room.reset(size);
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  const bool done = compress(info, image, quality, &file, &size);
  std::array<char, JMSG_LENGTH_MAX> message{};
  if (!done) errors.format_message(reinterpret_cast<j_common_ptr>(&info), message.data());
  jpeg_destroy_compress(&info);
  if (!done) fail_data("cannot encode JPEG: {}", message.data());
  return Value::copy_of(Value::Kind::kEncodedImage, {file, size});
}

}  // namespace headrace::jpeg
