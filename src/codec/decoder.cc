#include "headrace/decoder.h"

#include "base/fail.h"
#include "codec/interleaved.h"
#include "codec/jpeg/jpeg_decoder.h"
#include "codec/png/libpng.h"
#include "codec/png/plain_reader.h"
#include "codec/webp.h"

namespace headrace {
namespace {

FallbackDecoder& fallback_decoder() {
  static FallbackDecoder decoder;
  return decoder;
}

ImageHeader decode_whole(ByteView bytes, Scratch<uint8_t>& pixels) {
  const std::string_view head = text_of(bytes);
  if (head.empty()) fail_data("the image is empty (0 bytes)");
  if (head.starts_with("\x89PNG")) return decode_png(bytes, pixels);
  if (head.starts_with("RIFF") && head.size() >= 12 && head.substr(8, 4) == "WEBP") {
    return decode_webp(bytes, pixels);
  }
  if (!fallback_decoder()) fail_data("not a JPEG, PNG or WebP image");
  return fallback_decoder()(bytes, pixels);
}

}  // namespace

struct Decoder::Formats {
  jpeg::JpegDecoder jpeg;
  png::PlainReader png;
  Scratch<uint8_t> pixels;
  InterleavedReader whole;
};

Decoder::Decoder() : formats_(std::make_unique<Formats>()) {}
Decoder::~Decoder() = default;

ImageHeader Decoder::open(ByteView bytes, Cache* seek_cache, ByteView seek_points) {
  if (text_of(bytes).starts_with("\xFF\xD8")) {
    reader_ = &formats_->jpeg;
    return formats_->jpeg.open(bytes, seek_cache, seek_points);
  }
  if (const std::optional<ImageHeader> header = formats_->png.open(bytes)) {
    reader_ = &formats_->png;
    return *header;
  }
  const ImageHeader header = decode_whole(bytes, formats_->pixels);
  formats_->whole.open(formats_->pixels.data(), header.size, header.channels);
  reader_ = &formats_->whole;
  return header;
}

void Decoder::find_seek_points(std::vector<uint8_t>& packed) {
  packed.clear();
  if (reader_ == &formats_->jpeg) formats_->jpeg.find_seek_points(packed);
}

void Decoder::start(const Box& region) { reader_->start(region); }
void Decoder::read_row(const PlaneRow& row) { reader_->read_row(row); }

void set_fallback_decoder(FallbackDecoder decoder) { fallback_decoder() = std::move(decoder); }

}  // namespace headrace
