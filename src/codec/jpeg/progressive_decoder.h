#pragma once

#include <array>

#include "codec/jpeg/band.h"
#include "codec/jpeg/coefficients.h"
#include "codec/jpeg/scan.h"

namespace headrace::jpeg {

// Reads all scans of a progressive file. To follow them it needs only to know which coefficients
// are not zero, which is a word for each block; it keeps values only for the blocks under a region.
class ProgressiveDecoder final : public BandSource {
 public:
  // Returns false unless the file is sound to its end. `frame` must live until the last band, which
  // lies within `mcus`, has been decoded.
  [[nodiscard]] bool load(const Frame& frame, ByteView file, const Box& mcus);
  [[nodiscard]] bool decode(const Band& band) override;

  struct Plane {
    Box kept;  // In blocks; whole groups from the start of a segment.
    Scratch<int16_t> coefficients;
    int columns = 0;
    Scratch<uint64_t> nonzero;  // For every block, a bit for each coefficient in stream order.
  };
  using Planes = std::array<Plane, kMaxComponents>;

 private:
  const Frame* frame_ = nullptr;
  Scan scan_;
  Planes planes_;
};

}  // namespace headrace::jpeg
