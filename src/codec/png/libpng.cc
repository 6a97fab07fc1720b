#include "codec/png/libpng.h"

#include <png.h>

#include <csetjmp>
#include <cstring>
#include <string>

#include "base/fail.h"
#include "codec/exif.h"
#include "headrace/decoder.h"

namespace headrace {
namespace {

// A libpng reader whose failures become exceptions.
class Session {
 public:
  explicit Session(ByteView bytes)
      : rest_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, &on_error, &on_warning)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_read_fn(png_, this, &read);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { png_destroy_read_struct(&png_, &info_, nullptr); }

  // `action` may be left by longjmp, so it must hold nothing that has a destructor.
  template <class Action>
  void call(const Action& action) {
    if (setjmp(png_jmpbuf(png_)) != 0) fail_data("{}", message_);  // NOLINT(cert-err52-cpp)
    action(png_, info_);
  }

  struct Format {
    Size size;
    int color;
    int bits;
  };

  Format read_format() {
    call([](png_structp png, png_infop info) {
      png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours is checked below.
      // Text and profiles are of no use here, and can inflate to any size.
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      // libpng's own reader drops EXIF that starts as in a JPEG, which Pillow follows.
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, bytes_of("eXIf").data(), 1);
      png_read_info(png, info);
    });
    return {checked_image_size(png_get_image_width(png_, info_), png_get_image_height(png_, info_)),
            png_get_color_type(png_, info_), png_get_bit_depth(png_, info_)};
  }

 private:
  static void on_error(png_structp png, png_const_charp message) {
    auto& self = *static_cast<Session*>(png_get_error_ptr(png));
    if (self.message_.empty()) self.message_.append("cannot decode PNG: ").append(message);
    png_longjmp(png, 1);
  }
  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  static void read(png_structp png, png_bytep out, size_t size) {
    auto& self = *static_cast<Session*>(png_get_io_ptr(png));
    if (size > self.rest_.size()) {
      self.message_ = "PNG ends early";
      png_error(png, "");
    }
    std::memcpy(out, self.rest_.data(), size);
    self.rest_ = self.rest_.subspan(size);
  }

  ByteView rest_;
  std::string message_;
  png_structp png_;
  png_infop info_;
};

// Without alpha.
void read_all_rows(png_structp png, png_infop info, uint8_t* out, size_t stride) {
  png_set_strip_alpha(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (png_get_rowbytes(png, info) != stride) png_error(png, "unexpected row size");
  for (int pass = 0; pass < passes; ++pass) {
    for (size_t y = 0; y < png_get_image_height(png, info); ++y)
      png_read_row(png, out + y * stride, nullptr);
  }
  png_read_end(png, info);
}

}  // namespace

ImageHeader decode_png(ByteView bytes, Scratch<uint8_t>& pixels) {
  Session session(bytes);
  const Session::Format format = session.read_format();
  ImageHeader header{format.size, (format.color & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1, {}};
  const size_t stride = static_cast<size_t>(header.size.width) * header.channels;
  uint8_t* out = pixels.reset(stride * header.size.height);
  session.call([&](png_structp png, png_infop info) {
    png_set_expand(png);
    png_set_strip_16(png);
    read_all_rows(png, info, out, stride);
    png_unknown_chunkp exif = nullptr;
    if (png_get_unknown_chunks(png, info, &exif) > 0)
      header.orientation = exif_orientation({exif->data, exif->size});
  });
  return header;
}

Value decode_png_labels(ByteView bytes) {
  if (png_sig_cmp(bytes.data(), 0, bytes.size()) != 0) fail_data("a mask file must be a PNG");
  Session session(bytes);
  const Session::Format format = session.read_format();
  if (format.color == PNG_COLOR_TYPE_RGB || format.color == PNG_COLOR_TYPE_RGB_ALPHA)
    fail_data("the mask is a PNG in colour; a mask holds labels, as gray or through a palette");
  Value labels =
      Value::allocate(Value::Kind::kArray, format.bits == 16 ? DType::kUint16 : DType::kUint8,
                      {format.size.height, format.size.width});
  session.call([&](png_structp png, png_infop info) {
    png_set_packing(png);
    png_set_swap(png);
    read_all_rows(png, info, labels.writable(), labels.bytes.size() / format.size.height);
  });
  return labels;
}

Value encode_png(const Value& image) {
  const Shape& shape = image.shape;
  if (!image.is_array() || image.dtype != DType::kUint8 || shape.size() != 3 || shape[2] < 1 ||
      shape[2] > kMaxChannels) {
    fail_argument("a PNG is made from height x width x 1 to {} channels of uint8", kMaxChannels);
  }
  constexpr std::array<png_uint_32, kMaxChannels> kFormats = {PNG_FORMAT_GRAY, PNG_FORMAT_GA,
                                                              PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  const Size size = checked_image_size(shape[1], shape[0]);
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = size.width;
  png.height = size.height;
  png.format = kFormats[shape[2] - 1];
  png.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(png);
  Scratch<uint8_t> file;
  if (png_image_write_to_memory(&png, file.reset(bytes), &bytes, 0, image.bytes.data(), 0,
                                nullptr) == 0) {
    fail_data("cannot encode PNG: {}", &png.message[0]);
  }
  return Value::copy_of(Value::Kind::kEncodedImage, {file.data(), bytes});
}

}  // namespace headrace
