#pragma once

#include "codec/jpeg/band.h"
#include "codec/jpeg/color.h"
#include "headrace/bytes.h"
#include "headrace/image.h"

namespace headrace::jpeg {

// The MCUs that the pixels of a region depend on.
Box mcus_under(const Frame& frame, const Box& region);

// Yields the rows of a region. It asks for only the MCUs under the region, a band
// at a time, so that samples stay in the core's cache however large the image is.
class RegionDecoder {
 public:
  // The first two arguments must live until the last row has been read.
  void start(const Frame& frame, BandSource& source, const Box& region);

  // Writes row `y` of the image; rows come in order. Returns false as the source does.
  [[nodiscard]] bool read_row(int y, const PlaneRow& row);

 private:
  [[nodiscard]] bool decode_next_band();
  void repeat_chroma_edges() const;
  [[nodiscard]] uint8_t* samples(int component, int y) const;

  const Frame* frame_ = nullptr;
  BandSource* source_ = nullptr;
  Box region_;
  Size chroma_size_;
  int left_ = 0;     // The image's column at which the planes start.
  int end_row_ = 0;  // Of the region, in MCUs.
  Band band_;
  Scratch<uint8_t> memory_;
};

}  // namespace headrace::jpeg
