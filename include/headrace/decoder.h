#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "headrace/bytes.h"
#include "headrace/cache.h"
#include "headrace/image.h"
#include "headrace/value.h"

namespace headrace {

// Turns JPEG, PNG and WebP into pixels. The content decides the format. Use one on each thread.
// Pixels and errors depend on the bytes alone, never on the region or the cache.
class Decoder final : public RowReader {
 public:
  Decoder();
  ~Decoder() override;

  // Reads the header, and of PNG and WebP the rest too. `bytes` must live until the last row has
  // been read. `seek_cache`, which may be null, keeps the seek points of JPEGs. Throws Error
  // (kBadData), as do `start` and `read_row`. `seek_points`, from `find_seek_points`, stand in for
  // the cache.
  ImageHeader open(ByteView bytes, Cache* seek_cache = nullptr, ByteView seek_points = {});

  // Checks the open file to its end, or throws Error. `packed` gets its seek points, if it has any.
  void find_seek_points(std::vector<uint8_t>& packed);

  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override;

 private:
  struct Formats;
  std::unique_ptr<Formats> formats_;
  RowReader* reader_ = nullptr;
};

// Decodes a format that Decoder does not know into `pixels`, rows of interleaved channels, or
// throws Error. It is called from many threads.
using FallbackDecoder = std::function<ImageHeader(ByteView bytes, Scratch<uint8_t>& pixels)>;

// Sets the fallback of the whole process. Call it before any decoding starts.
void set_fallback_decoder(FallbackDecoder decoder);

// An array of height x width x 1 to 4 channels of uint8, as the bytes of a PNG file.
Value encode_png(const Value& image);

}  // namespace headrace
